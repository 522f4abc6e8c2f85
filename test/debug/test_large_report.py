"""The HTML report of a model of over 700 operations, as a user works with it."""

import re

import pytest

import mlir_passes as mp
import models
from browsers import Keys, Page, eventually
from support import ir, needs_default_host, new_context

pytestmark = needs_default_host

HELPER = """
func.func @helper(%a: i32) -> i32 {
  %0 = arith.addi %a, %a : i32
  %1 = arith.addi %a, %a : i32
  %2 = arith.muli %0, %1 : i32
  return %2 : i32
}"""
BUFFERIZE = "one-shot-bufferize{bufferize-function-boundaries}"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """The trace, and its file."""
    buffers = mp.Pipeline([BUFFERIZE, "buffer-deallocation-pipeline"], name="to-buffers")
    steps = ["cse", buffers, "convert-linalg-to-loops", "symbol-dce"]
    module = ir.Module.parse(models.transformer().text + HELPER, new_context())
    assert mp.op_counts(module).total() > 700
    trace, path = mp.trace(module, steps, inside=True), tmp_path_factory.mktemp("large") / "a.html"
    trace.save_html(path)
    return trace, path


@pytest.fixture
def visit(driver, report):
    page = Page(driver, report[1])
    yield lambda fragment: page.open(f"{page.path.as_uri()}#{fragment}")
    assert page.trouble() == ""


def at_rest(page):
    """Lets the rows near the window be drawn."""
    for _ in range(3):
        page.settled()
    return page


def test_a_click_follows_an_operation_through_every_step(visit):
    page = visit("step=(input)&search=linalg.matmul")
    page.one(".current .code.now").click()
    assert len(page.texts(".code.followed")) == 1
    origin = page.text("#followed")
    assert re.fullmatch(r"-:\d+:\d+", origin) and "follow=" in page.driver.current_url
    page.press(Keys.ESCAPE)
    assert page.texts(".step .trail")[0] == "1 line"

    page.one(".step[title^=convert-linalg-to-loops]").click()
    for shown in (page, page.open(page.driver.current_url)):
        assert "linalg.matmul" in at_rest(shown).text(".code.old.followed")
        assert shown.text(".code.now.followed").count("scf.for") == 3
        assert shown.is_in_sight(".current")
    first = page.text(".current")
    assert page.press(".") and page.text(".current") != first

    # A pass inside a host's pipeline has no locations of its own.
    page.all(".step[title^='buffer-deallocation-pipeline/']")[-1].click()
    assert "linalg.matmul" in page.text(".code.followed")
    page.press(Keys.ESCAPE)
    assert page.texts(".code.followed") == [] and "follow=" not in page.driver.current_url


def test_a_link_leaves_its_match_in_sight(visit):
    page = at_rest(visit("step=convert-linalg-to-loops&search=%40helper&lines=all"))
    assert page.is_in_sight(".current")
    page.press("/", "math.exp", Keys.ENTER, "p")
    assert at_rest(page).is_in_sight(".current mark")


@pytest.mark.parametrize("keys", [["a"], [Keys.ESCAPE], [Keys.ESCAPE, "a", "a"]])
def test_more_context_and_clearing_the_search_keep_the_place(visit, keys):
    page = visit("step=convert-linalg-to-loops&search=math.exp")
    page.press("p")
    line = at_rest(page).one(".current .code.now[data-line], .current .code.old").get_attribute
    selector = f".code.{line('data-name')}[data-line='{line('data-line')}']"
    page.press(*keys)
    assert at_rest(page).is_in_sight(selector)


def test_select_all_copies_every_line(visit):
    page = visit("step=one-shot-bufferize")
    assert page.script("return document.querySelector('#diff').children.length") > 3
    page.press("c")
    whole = page.pasted().partition("\n")[2].rstrip("\n")
    assert page.all("#diff > :nth-last-child(2)")[0].get_attribute("class") == "fold"
    page.chord(Keys.CONTROL, "a")
    page.chord(Keys.CONTROL, "c")
    assert eventually(lambda: page.pasted() == whole)


def test_the_header_is_about_the_chosen_function(visit, report):
    page = visit("step=cse")
    assert page.texts("#grew-most .name") == ["convert-linalg-to-loops"]
    page.choose("@helper")
    assert page.text("#totals") == "1 step changed @helper, 5 → 4 operations"
    assert (page.texts("#grew-most"), page.texts("#slowest .name")) == ([], ["cse"])
    page.choose("All functions")
    assert page.text("#totals") == report[0]._summary()


def marked(page):
    names, hits = page.texts(".step .name"), page.texts(".step .hits")
    return {name: hit for name, hit in zip(names, hits, strict=True) if hit}


def test_a_search_marks_a_step_by_its_own_name_and_a_stage_by_its_first_step(visit):
    assert marked(visit("search=deallocation-pipeline")) == {"(all together)": "name"}
    assert marked(visit("search=to-buffers")) == {"one-shot-bufferize": "stage"}
    assert marked(visit("search=symbol-dce%20")) == {"symbol-dce": "name"}


def test_the_slowest_step_is_not_one_that_paid_for_an_import(driver, report, tmp_path, monkeypatch):
    (tmp_path / "slow_to_import.py").write_text("import time; time.sleep(1.5)")
    monkeypatch.syspath_prepend(tmp_path)

    def idle(op):
        __import__("slow_to_import")

    trace = mp.trace(report[0]["cse"].module, [idle, BUFFERIZE, "convert-linalg-to-loops"])
    trace.save_html(path := tmp_path / "report.html")
    assert Page(driver, path).open().texts("#slowest .name") != ["idle"]
