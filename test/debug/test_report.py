"""The HTML report, in Chromium and in Firefox."""

import re

import pytest

import mlir_passes as mp
from browsers import Keys, Page, eventually
from command import PASSES, cli
from support import ADD, FAILING, HOST, MUL, break_ir, ir, needs_default_host, program, source

pytestmark = needs_default_host

HOSTILE = "</script><img src=x onerror=alert(1)><!-- $script &amp;"
MINUS = "\N{MINUS SIGN}"
LOOP = """
func.func private @sink(index)
func.func @loop(%n: index) {
  affine.for %i = 0 to %n {
    func.call @sink(%i) : (index) -> ()
  }
  return
}
func.func @other(%n: index) {
  call @sink(%n) : (index) -> ()
  return
}
"""


@pytest.fixture
def blank(driver, tmp_path):
    """The page, before its file is written. An error, a dialog or a request fails the test."""
    page = Page(driver, tmp_path / "report.html")
    yield page
    assert page.trouble() == ""


@pytest.fixture
def show(blank):
    def open_report(trace):
        trace.save_html(blank.path)
        return blank.open()

    return open_report


def mark_f1(op):
    op.regions[0].blocks[0].operations[1].attributes["test.needle"] = ir.UnitAttr.get()


def unmark_f1(op):
    del op.regions[0].blocks[0].operations[1].attributes["test.needle"]


@pytest.fixture
def page(show, module):
    tidy = mp.Pipeline(["cse", "cse"], name="tidy")
    return show(mp.trace(module, [tidy, mark_f1, "convert-arith-to-llvm"]))


def test_steps_are_listed_by_stage_and_unchanged_ones_can_be_hidden(page):
    assert page.texts(".stage .name") == ["tidy"]
    assert page.texts(".step .name")[:4] == ["Input", "cse#1", "cse#2", "mark_f1"]
    assert page.texts(".step .sign")[1:4] == ["●", "=", "●"]
    assert [bar.get_attribute("style") for bar in page.all(".track span")].count(
        "width: 100%;"
    ) == 1
    page.one("#hide-unchanged").click()
    assert "cse#2" not in page.texts(".step .name")


def test_the_diff_marks_the_real_change_and_not_the_renumbering(page):
    assert page.texts(".code.added") == [f"%1 = {MUL} %0, %0 : i32"] * 3
    assert page.texts(".code.added .word") == ["%0"] * 3
    assert not any("return" in line for line in page.texts(".code.removed"))
    assert MUL in page.texts(".code .op")


def test_keys_move_between_steps_and_changes(page):
    assert page.press("j") == "cse#2"
    assert page.texts(".note") == ["This step changed nothing."]
    assert page.press(Keys.END, Keys.UP) == "mark_f1"
    assert page.press("u", "k") == "cse#1"
    page.press("n", "n")
    assert page.texts(".current .number")[0] == f"11 {MINUS}"
    assert page.press(Keys.HOME) == "Input"


def test_unchanged_lines_are_folded_until_asked_for(page):
    page.press("j", "j")
    assert "@f2" not in page.text("#diff")
    page.all(".fold")[-1].click()
    eventually(lambda: "@f2" in page.text("#diff"))


def test_the_filter_narrows_the_diff_and_the_steps(page):
    page.choose("@f2")
    assert page.texts(".code .symbol") == ["@f2", "@f2"]
    page.one("#hide-unchanged").click()
    assert page.texts(".step .name") == ["Input", "cse#1", "convert-arith-to-llvm"]


def test_the_keys_work_after_choosing_a_function(page):
    page.choose("@f1")
    assert page.press("j") == "cse#2"
    assert page.press("f", Keys.UP, Keys.UP, Keys.DOWN, Keys.ENTER, "k") == "cse#1"
    assert page.text("#function :checked") == "@f0"


def test_a_long_heading_does_not_cover_the_chosen_step(show, module):
    stage = mp.Pipeline(["cse"] * 90, name="-".join(["vendor"] * 20))
    page = show(mp.trace(module, [stage, "sccp"]))
    page.press(Keys.END)
    page.all("#chart .column")[10].click()
    assert page.is_in_sight(".step[aria-current=true]")


def test_the_counts_are_those_of_the_chosen_function(show, context):
    page = show(mp.trace(ir.Module.parse(LOOP), "lower-affine"))
    everything = page.texts("#op-changes span")
    assert {"+1 scf.for", "+1 scf.yield", f"{MINUS}1 affine.yield"} < set(everything)
    page.choose("@other")
    assert page.texts("#op-changes span") == []
    assert page.text("#step-facts").endswith("· 3 operations in @other")
    assert [text.split() for text in page.texts("#legend div")] == [["func", "3"]]
    assert page.texts(".step .growth") == ["3", ""]
    page.choose("@loop")
    assert page.texts("#op-changes span") == everything
    assert page.text("#step-facts").endswith("· 5 → 7 operations in @loop")
    assert page.texts(".step .growth") == ["5", "+2"]


def test_rows_show_their_growth_and_the_header_the_extremes(show, context):
    trace = mp.trace(ir.Module.parse(LOOP + source(1)), "lower-affine,cse,cse,convert-scf-to-cf")
    sizes = [mp.op_counts(trace[0].module).total() - 2, *(s.op_counts.total() for s in trace)]
    grown = sizes[4] - sizes[3]
    page = show(trace)
    assert page.texts(".step .growth") == [str(sizes[0]), "+2", f"{MINUS}2", "", f"+{grown}"]
    assert page.text("#grew-most").split()[2:] == ["convert-scf-to-cf", f"+{grown}", "ops"]
    slowest = max(trace, key=lambda step: step.seconds).label
    assert page.texts("#slowest .name") == [slowest]
    for button, label in (("#grew-most", "convert-scf-to-cf"), ("#slowest", slowest)):
        page.one(button).click()
        assert page.press() == label


def test_a_pipeline_that_was_looked_into_has_one_time(show, module):
    stage = mp.Pipeline(["buffer-deallocation-pipeline"], name="stage")
    page = show(mp.trace(module, [stage], inside=True))
    whole = page.texts(".step .time")[-1]
    assert page.texts(".stage .time") == [whole, whole]
    assert page.press(Keys.END) == "buffer-deallocation-pipeline"
    assert page.text("#step-facts").startswith(whole)
    parts = re.fullmatch(
        r"Its passes took (.*) ms. The other (.*) ms .*", page.text("#time-inside")
    )
    assert float(parts[1]) + float(parts[2]) == pytest.approx(float(whole[:-3]), rel=0.02, abs=0.02)


def state(page):
    """What is set, and what is shown."""
    controls = page.text("#function :checked"), page.value("#search")
    shown = set(page.texts(".code .symbol")), "".join(page.texts("mark")[:1])
    return page.press(), *controls, *shown


def test_the_address_holds_the_view(page):
    opened = state(page)
    page.press(Keys.END)
    page.choose("@f1")
    unsearched = state(page)
    page.one("#search").send_keys("needle")
    wanted = "convert-arith-to-llvm", "@f1", "needle", {"@f1"}, "needle"
    assert state(page) == wanted
    link = page.driver.current_url
    assert link.endswith("#step=convert-arith-to-llvm&function=f1&search=needle")

    page.driver.refresh()
    assert state(page) == wanted
    page.driver.back()  # Over the whole word.
    assert state(page) == unsearched
    page.driver.back()
    page.driver.back()
    assert state(page) == opened
    assert state(page.open(link)) == wanted


def test_back_from_another_page_applies_the_controls(page):
    page.press("u", "a", "/", "needle")
    page.choose("@f1")
    before = state(page), page.texts(".step .name"), page.texts(".fold")
    other = page.path.with_name("other.html")
    other.write_text("<p>Elsewhere")
    page.driver.get(other.as_uri())
    page.driver.back()
    assert (state(page), page.texts(".step .name"), page.texts(".fold")) == before
    assert all(page.one(box).is_selected() for box in ("#hide-unchanged", "#whole"))


def test_a_link_to_what_is_not_there_says_so(page):
    page.open(f"{page.path.as_uri()}#step=<b>gone&function=f1")
    assert page.text("#notice") == "This report has no step “<b>gone”."
    assert state(page)[:2] == ("cse#1", "@f1")


def saved(page, downloads, name):
    page.one("#download").click()
    path = downloads / name
    text = eventually(lambda: path.exists() and path.read_text())
    eventually(lambda: list(downloads.iterdir()) == [path])
    path.unlink()
    return text


def test_copy_and_download_give_the_whole_ir(show, context, downloads):
    module = program(300)
    module.operation.attributes["test.long"] = ir.StringAttr.get("0123456789" * 1000)
    trace = mp.trace(module, "cse")
    page = show(trace)
    page.choose("@f1")
    page.one("#copy").click()
    assert page.text("#notice") == "Copied 1,502 lines."
    assert page.pasted() == saved(page, downloads, "001-cse.mlir") == trace["cse"].ir


def test_they_say_when_constants_were_left_out(show, context, downloads):
    weights = f"%0 = arith.constant dense<{list(range(100))}> : tensor<100xi32>"
    page = show(mp.trace(ir.Module.parse(weights), "symbol-dce"))
    page.press("c")
    said = "the values of 1 constant were left out"
    assert said in page.text("#notice")
    text = page.pasted()
    assert said in text.split("\n")[0]
    assert mp.op_counts(ir.Module.parse(text)) == {"arith.constant": 1}
    assert saved(page, downloads, "000-input.mlir") == text
    assert said in page.text("#notice")


@pytest.mark.parametrize("side", ["old", "now"])
def test_a_selection_is_of_one_side_and_has_the_rows_that_are_not_drawn(show, context, side):
    module = program(200)
    trace = mp.trace(module, "convert-arith-to-llvm")
    page = show(trace)
    first = page.all(f".code.{side} .symbol")[0]
    page.actions().move_to_element_with_offset(
        first, 1 - first.size["width"] // 2, 0
    ).click().perform()
    page.press("p")
    last = eventually(lambda: [n for n in page.all(f".{side} .symbol") if n.text == "@f199"])[0]
    end = page.actions().move_to_element_with_offset(last, last.size["width"] // 2 - 1, 0)
    end.key_down(Keys.SHIFT).click().key_up(Keys.SHIFT).perform()
    assert len(page.all(".row")) < 500
    page.chord(Keys.CONTROL, "c")
    text = str(module) if side == "old" else trace[0].ir
    assert page.pasted() == text[text.index("@f0") : text.index("@f199") + 5]


def test_search_finds_ir_and_pass_names(page):
    page.press("/", "t.NEEDLE")
    assert page.texts(".hits") == ["", "", "", "+1", ""]
    assert page.press(Keys.ENTER) == "mark_f1"
    assert "".join(page.texts("mark")) == "t.needle"
    assert page.press("n", "j") == "convert-arith-to-llvm"
    assert page.value("#search") == "t.NEEDLE"
    assert page.press("/", "cse#2", Keys.ENTER) == "cse#2"
    page.press("/", "(%")
    assert page.texts(".hits")[0] == "3"
    page.press(Keys.ESCAPE)
    assert page.texts("mark") == []


def test_enter_starts_on_screen_and_goes_where_matches_come_and_go(show, module):
    page = show(mp.trace(module, ["cse", mark_f1, "sccp", unmark_f1, "symbol-dce"]))
    assert page.press("j", "/", "needle", Keys.ENTER) == "mark_f1"
    assert page.texts(".hits") == ["", "", "+1", "", f"{MINUS}1", ""]
    assert [page.press(Keys.ENTER) for _ in range(2)] == ["unmark_f1", "mark_f1"]
    assert page.press("j", "/", Keys.ENTER) == "sccp"
    page.chord(Keys.SHIFT, Keys.ENTER)
    assert page.press() == "mark_f1"
    assert page.press("/", "haystack", Keys.ENTER) == "mark_f1"
    assert page.text("#notice") == "Nothing matches."


def test_enter_before_the_search_has_ended_is_not_lost(show, module):
    page = show(mp.trace(module, ["cse", mark_f1, unmark_f1]))
    # No typist is sure to be this quick.
    assert page.script(
        """const box = document.getElementById("search");
        box.focus();
        box.value = "needle";
        box.dispatchEvent(new Event("input"));
        for (const node of [box, document.body]) {
          node.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter", bubbles: true}));
        }
        return document.getElementById("steps").ariaBusy === "true";"""
    )
    assert page.press() == "unmark_f1"


def test_search_finds_names_that_are_not_printed(show, context):
    page = show(mp.trace(ir.Module.parse(LOOP), "lower-affine,convert-scf-to-cf"))
    page.press("/", "scf.yield")
    assert page.texts(".hits") == ["", "+1", f"{MINUS}1"]
    assert page.texts(".current .code.now") == ["}scf.yield"]
    page.press(Keys.ESCAPE, Keys.HOME, "/", "func.call")
    assert page.texts(".hits") == ["2", "", ""]
    assert page.texts(".unspelled") == ["func.call"]
    page.press(Keys.ESCAPE, "/", "call")
    assert (page.texts(".hits"), page.texts(".unspelled")) == (["2", "", ""], [])


def test_search_finds_hidden_steps(page):
    page.press("u")
    assert "cse#2" not in page.texts(".step .name")
    assert page.press("/", "se#2", Keys.ENTER) == "cse#2"
    assert page.texts("[aria-current=true] .hits") == ["name"]


def test_the_chart_counts_dialects_and_selects_steps(page):
    assert [text.split() for text in page.texts("#legend div")] == [
        ["func", "6"],
        ["arith", "6"],
        ["llvm", "0"],
    ]
    page.all("#chart .column")[-1].click()
    assert page.press() == "convert-arith-to-llvm"
    assert page.texts("#legend div")[2].split() == ["llvm", "6"]


def test_the_theme_follows_the_system_and_can_be_switched(page):
    def background():
        return page.script("return getComputedStyle(document.body).backgroundColor")

    light = background()
    # To a frame, the scheme of the page around it is the system's.
    dark = page.path.with_name("dark.html")
    dark.write_text('<iframe src="report.html" style="color-scheme:dark" width=900 height=600>')
    page.driver.get(dark.as_uri())
    page.driver.switch_to.frame(0)
    assert background() != light == "rgb(255, 255, 255)"
    page.one("#theme").click()
    assert background() == light
    page.open().press("t")
    assert background() != light


def test_it_opens_at_the_failure(show, module):
    def refuse(op, pass_):
        pass_.signal_pass_failure("no adder here", at=mp.find(op, ADD)[0])

    page = show(mp.trace(module, ["cse", refuse, FAILING]))
    assert page.press() == "refuse"
    assert "-:2:8: error: no adder here" in page.text("#failure")
    assert page.press("k") == "cse"
    assert not page.one("#failure").is_displayed()
    page.one("#show-failure").click()
    assert page.one("#failure").is_displayed()


@pytest.mark.parametrize("origin", ["string", "stdin", "file"])
def test_a_failure_scrolls_to_its_operation(blank, context, origin, tmp_path):
    def forbid(op, pass_):
        pass_.signal_pass_failure("toy.bad is forbidden", at=mp.find(op, "toy.bad")[0])

    text = source(40) + '"toy.bad"() : () -> ()\n' + LOOP
    if origin == "string":
        context.allow_unregistered_dialects = True
        mp.trace(ir.Module.parse(text), ["cse", forbid]).save_html(blank.path)
    else:
        (tmp_path / "in.mlir").write_text(text)
        path = "-" if origin == "stdin" else tmp_path / "in.mlir"
        flags = "--load", PASSES, "--allow-unregistered-dialect", "--cse", "--forbid"
        assert cli("trace", path, "--host", HOST, *flags, "-o", blank.path, text=text).status == 1
    page = blank.open()
    assert page.texts(".code.culprit") == ['"toy.bad"() : () -> ()']
    assert page.is_in_sight(".code.culprit")
    page.choose("@f0")
    page.one("#show-failure").click()
    assert page.is_in_sight(".code.culprit")


def test_invalid_ir_is_marked_where_the_verifier_stopped(show, module):
    page = show(mp.trace(module, break_ir))
    assert [line.partition("(")[0] for line in page.texts(".code.culprit")] == ['"func.return"']


def test_names_and_ir_are_text(show, module, downloads):
    def rename(op):
        op.regions[0].blocks[0].operations[0].attributes["sym_name"] = ir.StringAttr.get(HOSTILE)

    def fail(op):
        raise ValueError(HOSTILE)

    rename.__name__ = HOSTILE
    page = show(
        mp.trace(module, mp.Pipeline([mp.Pipeline([rename, fail], name=HOSTILE)], name=HOSTILE))
    )
    assert page.driver.title == HOSTILE
    for selector in ("h1", ".stage", "#function option", "#failure", "#diff"):
        assert HOSTILE in page.text(selector)
    assert page.press("k") == HOSTILE
    page.choose(f"@{HOSTILE}")
    assert state(page.open(page.driver.current_url))[:2] == (HOSTILE, f"@{HOSTILE}")
    assert HOSTILE in saved(page, downloads, "001-script-img-src-x-onerror-alert-1-script-amp.mlir")
    assert page.all("img") == []


def test_huge_constants_are_elided(show, context):
    values = list(range(200_000))
    module = ir.Module.parse(f"%0 = arith.constant dense<{values}> : tensor<200000xi32>")
    page = show(mp.trace(module, "cse"))
    assert "__elided_" in page.text("#diff")
    assert page.path.stat().st_size < 60_000


def test_a_long_listing_is_drawn_only_where_it_is_seen(show, context):
    page = show(mp.trace(program(1500), ["convert-arith-to-llvm", *["symbol-dce"] * 3]))
    assert 0 < len(page.all(".row")) < 500
    page.press("p")
    eventually(lambda: "@f1499" in page.text("#diff"))
    assert len(page.all(".row")) < 1000


def test_the_tests_would_notice_trouble(page):
    page.script('document.body.append(Object.assign(new Image(), {src: "missing.png"}))')
    assert "missing.png" in eventually(page.trouble)
    page.script('document.getElementById("notice").remove()')
    page.press("j")
    assert "null" in page.trouble()
    page.open()
