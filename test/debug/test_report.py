"""The HTML report, in a real browser."""

import os
import shutil

import pytest

import mlir_passes as mp
from support import ADD, FAILING, MUL, ir, needs_default_host, program

pytestmark = needs_default_host

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
]
HOSTILE = "</script><img src=x onerror=alert(1)><!-- $script &amp;"


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "chrome"))), None)
    if path is None:
        pytest.skip("needs Chromium on PATH")
    with api.sync_playwright() as playwright:
        # Chromium will not start as root with its sandbox on.
        sandbox = os.geteuid() != 0
        yield playwright.chromium.launch(executable_path=path, args=QUIET, chromium_sandbox=sandbox)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a trace's report, offline. An error, a dialog or a request fails the test."""
    window = browser.new_context(offline=True, viewport={"width": 1400, "height": 800})
    page, trouble = window.new_page(), []
    page.on("pageerror", trouble.append)
    page.on("console", lambda message: trouble.append(message.text))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda r: r.url.endswith("report.html") or trouble.append(r.url))

    def open_report(trace):
        trace.save_html(tmp_path / "report.html")
        page.goto((tmp_path / "report.html").as_uri())
        return settled(page)

    yield open_report
    window.close()
    assert trouble == []


def settled(page):
    page.wait_for_selector("[aria-busy=true]", state="detached")
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    return settled(page).inner_text("#step-title")


def texts(page, selector):
    return [text.strip() for text in settled(page).locator(f"{selector}:visible").all_inner_texts()]


def mark_f1(op):
    op.regions[0].blocks[0].operations[1].attributes["test.needle"] = ir.UnitAttr.get()


@pytest.fixture
def page(show, module):
    tidy = mp.Pipeline(["cse", "cse"], name="tidy")
    return show(mp.trace(module, [tidy, mark_f1, "convert-arith-to-llvm"]))


def test_steps_are_listed_by_stage_and_unchanged_ones_can_be_hidden(page):
    assert texts(page, ".stage .name") == ["tidy"]
    assert texts(page, ".step .name")[:4] == ["Input", "cse#1", "cse#2", "mark_f1"]
    assert texts(page, ".step .sign")[1:4] == ["●", "=", "●"]
    assert (
        page.locator(".track span")
        .evaluate_all("bars => bars.map(b => b.style.width)")
        .count("100%")
        == 1
    )
    page.check("#hide-unchanged")
    assert "cse#2" not in texts(page, ".step .name")


def test_the_diff_marks_the_real_change_and_not_the_renumbering(page):
    assert texts(page, ".code.added") == [f"%1 = {MUL} %0, %0 : i32"] * 3
    assert texts(page, ".code.added .word") == ["%0"] * 3
    assert not any("return" in line for line in texts(page, ".code.removed"))
    assert MUL in texts(page, ".code .op")


def test_keys_move_between_steps_and_changes(page):
    assert press(page, "j") == "cse#2"
    assert texts(page, ".note") == ["This step changed nothing."]
    assert press(page, "End", "ArrowUp") == "mark_f1"
    assert press(page, "u", "k") == "cse#1"
    press(page, "n", "n")
    assert texts(page, ".current .number")[0] == "11 −"  # noqa: RUF001
    assert press(page, "Home") == "Input"


def test_unchanged_lines_are_folded_until_asked_for(page):
    press(page, "j", "j")
    assert "@f2" not in page.inner_text("#diff")
    page.locator(".fold").last.click()
    page.wait_for_selector("#diff >> text=@f2")


def test_the_filter_narrows_the_diff_and_the_steps(page):
    page.select_option("#function", label="@f2")
    assert texts(page, ".code .symbol") == ["@f2", "@f2"]
    page.check("#hide-unchanged")
    assert texts(page, ".step .name") == ["Input", "cse#1", "convert-arith-to-llvm"]


def test_search_finds_ir_and_pass_names(page):
    press(page, "/")
    page.keyboard.type("t.NEEDLE")
    assert settled(page).locator(".hits").all_inner_texts() == ["", "", "", "1", "1"]
    assert press(page, "Enter") == "mark_f1"
    assert "".join(texts(page, "mark")) == "t.needle"
    assert press(page, "n", "Enter") == "convert-arith-to-llvm"
    assert page.input_value("#search") == "t.NEEDLE"
    page.fill("#search", "cse#2")
    assert press(page, "Enter") == "cse#2"
    page.fill("#search", "(%")
    assert texts(page, ".hits")[0] == "3"
    press(page, "Escape")
    assert texts(page, "mark") == []


def test_the_chart_counts_dialects_and_selects_steps(page):
    assert [text.split() for text in texts(page, "#legend div")] == [
        ["func", "6"],
        ["arith", "6"],
        ["llvm", "0"],
    ]
    page.locator("#chart .column").last.click()
    assert press(page) == "convert-arith-to-llvm"
    assert texts(page, "#legend div")[2].split() == ["llvm", "6"]


def test_the_theme_follows_the_system_and_can_be_switched(page):
    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    page.emulate_media(color_scheme="dark")
    assert background() != light == "rgb(255, 255, 255)"
    press(page, "t")
    assert background() == light


def test_it_opens_at_the_failure(show, module):
    def refuse(op, pass_):
        pass_.signal_pass_failure("no adder here", at=mp.find(op, ADD)[0])

    page = show(mp.trace(module, ["cse", refuse, FAILING]))
    assert press(page) == "refuse"
    assert "-:2:8: error: no adder here" in page.inner_text("#failure")
    assert press(page, "k") == "cse"
    assert not page.is_visible("#failure")
    page.click("#show-failure")
    assert page.is_visible("#failure")


def test_names_and_ir_are_text(show, module):
    def rename(op):
        op.regions[0].blocks[0].operations[0].attributes["sym_name"] = ir.StringAttr.get(HOSTILE)

    def fail(op):
        raise ValueError(HOSTILE)

    rename.__name__ = HOSTILE
    page = show(
        mp.trace(module, mp.Pipeline([mp.Pipeline([rename, fail], name=HOSTILE)], name=HOSTILE))
    )
    assert page.title() == HOSTILE
    for selector in ("h1", ".stage", "#function", "#failure", "#diff"):
        assert HOSTILE in page.inner_text(selector)
    assert press(page, "k") == HOSTILE
    assert page.locator("img").count() == 0


def test_huge_constants_are_elided(show, context, tmp_path):
    values = list(range(200_000))
    module = ir.Module.parse(f"%0 = arith.constant dense<{values}> : tensor<200000xi32>")
    page = show(mp.trace(module, "cse"))
    assert "__elided_" in page.inner_text("#diff")
    assert (tmp_path / "report.html").stat().st_size < 60_000


def test_a_long_listing_is_drawn_only_where_it_is_seen(show, context):
    page = show(mp.trace(program(1500), ["convert-arith-to-llvm", *["symbol-dce"] * 3]))
    assert 0 < page.locator(".row").count() < 500
    press(page, "p")
    page.wait_for_selector("#diff >> text=@f1499")
    assert page.locator(".row").count() < 1000
