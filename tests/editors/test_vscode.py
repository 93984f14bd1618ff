"""The extension in real VS Code. Every test shares one window, which takes a long time to start."""

import itertools
import os
import re
import sys
from threading import Event

import pytest
from playwright.sync_api import expect

from tests.editors.vscode import BESIDE_LINES, MARKED, START_SECONDS, vscode, write_settings
from tests.support import ScriptedModel, asking, call, calls, fails, large_task, says, suggestions, until

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(600)]

CART = """\
def total(prices):
    return sum(prices) + 1


def count(prices):
    return len(prices)


def label(name):
    return name
"""
FIX = {"old": "sum(prices) + 1", "new": "sum(prices)"}
SHOUT = {"old": "return name", "new": "return name.upper()"}
FIXED = CART.replace(FIX["old"], FIX["new"])
numbers = itertools.count(1)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return tmp_path_factory.mktemp("project").resolve()


@pytest.fixture(scope="module")
def window(tmp_path_factory, project, closed_port):
    with vscode(tmp_path_factory.mktemp("vscode"), project, closed_port) as opened:
        yield opened


@pytest.fixture
def cart(project):
    """A file of its own for each test, since VS Code remembers files."""
    path = project / f"cart{next(numbers)}.py"
    path.write_text(CART)
    return path


@pytest.fixture
def code(window, model, cart, tmp_path):
    """The window with `cart` open, an empty chat, and this test's model. Edits wait in a diff."""
    window.use(model, cart.stem, review="before")
    window.run("Ghostline: New Chat")
    window.expect_chat_focus(window.input)
    expect(window.chat.locator(".welcome")).to_be_visible()
    window.open(cart)
    yield window
    window.page.screenshot(path=tmp_path / "last.png")
    window.clear()


def test_ask_keep_typing_review_run_a_test_and_undo(code, model, cart):
    check = f"from {cart.stem} import *; print('total is', total([1, 2]), label('x'))"
    typed = Event()
    model.script(
        calls("edit_file", path=cart.name, edits=[FIX, SHOUT], text="Two **changes**.", hold=typed),
        calls("run_command", command=f'{os.path.realpath(sys.executable)} -B -c "{check}"'),
        says("The total is right now."),
    )
    code.ask("Fix the total")
    expect(code.chat.locator(".prose strong")).to_have_text("changes")

    code.go_to_editor(end=True)
    code.type("# before,")
    typed.set()
    expect(code.diff).to_be_visible()
    code.type(" during")
    mine = "# before, during"
    code.expect_text(CART + mine)

    code.go_to_review()
    code.press("Alt+y")
    expect(code.diff.locator(".codelens-decoration")).to_have_count(1)
    code.press("Alt+r")
    code.reply("Why not this change?", "Labels keep their case")
    code.expect_text(FIXED + mine)
    expect(code.diff).to_be_hidden()
    expect(code.chat.locator(".call.ok .outcome").first).to_have_text("+1 −1")

    expect(code.chat.locator(".card.question")).to_contain_text("total is")
    code.expect_focus(code.editor)
    code.press("Control+Alt+r")
    code.expect_chat_focus(code.chat.get_by_role("button", name="Allow", exact=True))
    code.press("Enter")
    code.expect_reply("The total is right now.")
    expect(code.chat.locator(".call .output")).to_contain_text("total is 3 x")
    assert "Labels keep their case" in model.requests[1].tool_results[0]
    assert cart.read_text() == CART, "the user's typing is never saved unasked"

    code.run("Ghostline: Undo the Last Run")
    code.expect_text(CART + mine)
    code.run("Ghostline: Redo the Last Run")
    code.expect_text(FIXED + mine)


def test_hunks_land_beside_the_typing_and_are_decided_by_key(code, model, cart, project):
    code.use(model, "inline")
    other = project / "menu é+1.py"
    other.write_text("TEA = 3\nMILK = 1\nSUGAR = 2\n")
    typed, decided = Event(), Event()
    model.script(
        calls(
            call("edit_file", path=cart.name, edits=[FIX, SHOUT]),
            call("edit_file", path=other.name, edits=[{"old": "MILK = 1\n", "new": ""}]),
            hold=typed,
        ),
        calls("read_file", path=cart.name, hold=decided),
        says("Understood."),
    )
    code.ask("Fix the total")
    code.go_to_editor(end=True)
    code.type("# before,")
    typed.set()
    expect(code.status).to_contain_text("3 to review")
    code.type(" during")
    mine = "# before, during"
    code.expect_text(FIXED.replace(SHOUT["old"], SHOUT["new"]) + mine)
    code.expect_marked(2, 10)
    expect(code.files).to_have_text([re.compile(f"{cart.name}2 changes"), re.compile("1 change")])
    expect(code.editor.locator(".codelens-decoration").first).to_contain_text("sum(prices) + 1")
    assert cart.read_text() == CART

    code.go_to_hunk("Alt+j", other.name, 2)
    code.press("Alt+o")
    expect(code.hover).to_contain_text("- MILK = 1")
    code.go_to_hunk("Alt+j", cart.name, 2)
    code.press("Alt+y")
    code.expect_marked(10)
    code.press("Alt+u")
    code.expect_marked(2, 10)
    code.type("#")
    code.press("Alt+n")
    code.expect_marked(10)
    kept = CART.replace("    return sum", "#    return sum") + mine
    code.press("Alt+m")
    code.reply(f"Comment on {cart.name}:2", "The one is a tip")
    code.go_to_hunk("Control+Alt+r", cart.name, 10)
    code.press("Alt+r")
    code.reply("Why not this change?", "Labels keep their case")
    code.expect_text(kept)
    code.expect_marked()
    decided.set()
    code.expect_reply("Understood.")
    assert "The one is a tip" in model.requests[-1].text
    assert "Labels keep their case" in model.requests[-1].text

    code.restart()
    expect(code.files).to_have_count(1)
    code.status.click()
    code.pick("menu")
    code.expect_text("TEA = 3\nSUGAR = 2\n")
    code.editor.get_by_role("button", name="Reject").dblclick()
    code.expect_text("TEA = 3\nMILK = 1\nSUGAR = 2\n")
    expect(code.files).to_have_count(0)
    expect(code.toasts.locator(".codicon-error")).to_have_count(0)


def test_eleven_files_and_a_test_run_need_no_answer_and_one_key(code, model, project):
    code.use(model, "inline", rules={"allow": ["run_command"]})
    files = [project / f"part{number}.py" for number in range(11)]
    for path in files:
        path.write_text("old_name = 1\n")
    rename = [{"old": "old_name", "new": "new_name"}]
    model.script(
        calls(*(call("edit_file", path=path.name, edits=rename) for path in files)),
        calls("run_command", command="cat part*.py | grep -c new_name"),
        says("Renamed."),
    )
    code.ask("Rename it")
    code.expect_reply("Renamed.")
    expect(code.chat.locator(".call .output")).to_have_text("11")
    expect(code.files).to_have_count(11)
    code.expect_chat_focus(code.input)
    code.expect_text(CART)

    code.chat.get_by_role("button", name="Reject part0.py").click()
    expect(code.files).to_have_count(10)
    code.expect_chat_focus(code.input)
    code.press("Shift+Alt+y")
    expect(code.files).to_have_count(0)
    until(lambda: [path.read_text() for path in files] == ["old_name = 1\n"] + ["new_name = 1\n"] * 10)


def test_a_quick_edit_shows_in_place_and_auto_save_is_asked_about(code, model, cart):
    code.use(model, "inline")
    code.run("View: Close Primary Side Bar")
    lines = {"old": "def count", "new": "# One.\n# Two.\ndef count"}
    model.script(calls("edit_file", path=cart.name, edits=[FIX, lines]))
    code.go_to_editor()
    code.press("Control+Alt+k")
    code.reply("Edit", "Tidy up")
    code.expect_marked(2, 5, 6)
    code.expect_idle()
    code.expect_focus(code.editor)
    code.go_to_hunk("Alt+k", cart.name, 5)
    code.press("End")
    code.type("\n# Mine.")
    code.expect_marked(2, 5, 7)
    code.press("Alt+n")
    code.expect_text(FIXED.replace("def count", "# Mine.\ndef count"))
    code.go_to_hunk("Alt+k", cart.name, 2)
    code.press("Control+Shift+Alt+y")
    code.expect_marked()

    code.use(model, "saving", editor={"files.autoSave": "afterDelay"})
    model.script(calls("edit_file", path=cart.name, edits=[SHOUT]))
    code.ask("Shout")
    expect(code.chat.locator(".card.question")).to_contain_text("save")
    assert "upper" not in cart.read_text()


def test_an_edit_on_the_cursors_line_is_one_undo_step_and_leaves_the_cursor(code, model, cart):
    code.use(model, "unasked", approval="auto")
    typed = Event()
    model.script(calls("edit_file", path=cart.name, edits=[FIX], hold=typed), says("Fixed."))
    code.ask("Fix the total")
    until(lambda: model.requests)
    code.go_to_editor()
    for key in ("ArrowDown", "End", *["ArrowLeft"] * len("sum(prices) + 1")):
        code.press(key)
    code.type("2*")
    typed.set()
    code.expect_reply("Fixed.")
    code.type("3*")
    code.expect_text(FIXED.replace("sum", "2*3*sum"))
    for text in (FIXED.replace("sum", "2*sum"), CART.replace("sum", "2*sum")):
        code.press("Control+z")
        code.expect_text(text)


def test_no_key_is_lost_while_edits_land(code, model, cart):
    code.use(model, "unasked", approval="auto")
    typing = Event()
    model.script(
        calls("edit_file", path=cart.name, edits=[FIX], hold=typing),
        calls("edit_file", path=cart.name, edits=[{"old": "def count", "new": "# Counts.\ndef count"}]),
        says("Fixed."),
    )
    code.ask("Fix the total")
    code.go_to_editor(end=True)
    mine = "#" + "0123456789" * 6
    code.type(mine[:5])
    typing.set()
    code.type(mine[5:], delay=30)
    code.expect_reply("Fixed.")
    code.expect_text(FIXED.replace("def count", "# Counts.\ndef count") + mine)


def test_a_quick_edit_is_one_call_and_its_review_can_be_closed_and_reopened(code, model, cart):
    code.run("View: Close Primary Side Bar")
    model.script(calls("edit_file", path=cart.name, edits=[FIX, SHOUT]))
    code.go_to_editor()
    for key in ("ArrowDown", "Shift+End", "Control+Alt+k"):
        code.press(key)
    code.reply(f"Edit {cart.name}:2", "No extra one")
    code.go_to_review()
    code.run("View: Close All Editors in Group")
    expect(code.diff).to_be_hidden()
    expect(code.status).to_contain_text("waiting for you")

    code.go_to_review()
    # A command's first use takes a round trip, in which a later key could overtake it.
    for key, marked, left in (("n", 2, 1), ("u", 1, 2), ("j", 2, 2), ("n", 1, 1)):
        code.press(f"Alt+{key}")
        lenses = code.diff.locator(".codelens-decoration")
        expect(lenses).to_have_count(left)
        expect(lenses.filter(has_text="Alt+Y")).to_have_text([re.compile(f"{marked}.of.2")])
    code.press("Shift+Alt+y")
    code.expect_text(FIXED)
    until(lambda: cart.read_text() == FIXED)
    code.expect_idle()
    [request] = model.requests
    assert "No extra one" in request.text
    assert "return sum(prices) + 1" in request.text

    code.run("Ghostline: Undo the Last Run")
    expect(code.toasts).to_contain_text(cart.name)


def test_deciding_one_edit_of_a_reply_leads_to_the_next(code, model, cart):
    notes = call("write_file", path=f"{cart.stem}.txt", content="one\n")
    model.script(calls(call("edit_file", path=cart.name, edits=[FIX]), notes), says("Both done."))
    code.ask("Fix it and take notes")
    code.go_to_review()
    code.press("Alt+y")
    expect(code.page.locator(".editor-group-container.active .tab.active")).to_contain_text(
        f"{cart.stem}.txt"
    )
    code.expect_focus(code.diff.locator(".editor.modified"))
    until(lambda: not code.diff.count() or code.press("Alt+y"))
    code.expect_reply("Both done.")


def test_a_whole_run_is_saved_and_reviewed_afterwards(code, model, cart, project):
    code.use(model, "unasked", approval="auto", review="before")
    made = project / "new folder" / "NOTES é"
    model.script(
        calls(
            call("edit_file", path=cart.name, edits=[FIX, SHOUT]),
            call("write_file", path="new folder/NOTES é", content="one\n"),
        ),
        says("Both done."),
    )
    code.ask("Fix it and take notes")
    code.expect_reply("Both done.")
    assert made.read_text() == "one\n"
    assert "upper" in cart.read_text()

    code.chat.get_by_role("button", name="Review", exact=True).click()
    code.diff.get_by_role("button", name="Keep").first.click()
    expect(code.diff.get_by_role("button", name="Revert")).to_have_count(1)
    code.diff.get_by_role("button", name="Revert").click()
    expect(code.chat.locator(".card.review")).to_contain_text("NOTES é")
    code.chat.get_by_role("button", name="Keep all").click()
    code.expect_text(FIXED)


def test_another_servers_diagnostic_reaches_the_model_and_the_lightbulb(code, model, project):
    code.use(model, "unasked", approval="auto", more={"diagnosticsWait": 60})
    (project / "site.css").write_text("a { widht: 0; }\nb { color: red; }\n")
    code.open(project / "site.css")
    expect(code.editor.locator(".squiggly-warning")).to_be_visible()
    model.script(calls("edit_file", path="site.css", edits=[{"old": "color", "new": "colr"}]), says("Oops."))
    for _ in range(5):
        code.press("ArrowRight")
    code.act("Ghostline: Fix “Unknown property: 'widht'”")
    code.expect_reply("Oops.")
    result = model.requests[1].said_by("user")[-1]
    assert "Unknown property: 'colr'" in result
    assert "Unknown property: 'widht'" not in result


def test_the_chat_folds_thinking_completes_mentions_and_opens_paths(code, model, cart, project):
    (project / "prices.txt").write_text("tea\nmilk\nsugar\n")
    answer = "See `prices.txt:3`, not `os.path`."
    model.script(fails(500, headers={"retry-after": "0"}), says(answer, thinking="Hmm.", usage=(1200, 34)))
    code.ask("🙂 What is in @pric", key="End")
    expect(code.chat.get_by_role("option", selected=True)).to_contain_text("prices.txt")
    code.press("Tab")
    code.press("Enter")
    expect(code.chat.locator(".prompt")).to_have_text("🙂 What is in @prices.txt")
    code.expect_reply("See prices.txt:3")
    assert "sugar" in model.requests[-1].text
    expect(code.chat.locator(".notice.warning")).to_contain_text("Trying again")
    expect(code.chat.locator(".usage")).to_contain_text("1,200 in · 34 out")

    expect(code.chat.get_by_text("Hmm.")).to_be_hidden()
    code.chat.get_by_text("Thinking").click()
    expect(code.chat.get_by_text("Hmm.")).to_be_visible()

    expect(code.chat.get_by_role("link")).to_have_text(["prices.txt:3"])
    code.press("Tab")
    code.press("Enter")
    code.expect_text("tea\nmilk\nsugar\n")
    expect(code.page.locator(".statusbar")).to_contain_text("Ln 3")


def test_output_is_live_and_escape_stops_the_run(code, model):
    model.script(calls("run_command", command="touch started; echo begun; sleep 600"))
    code.ask("Run it")
    code.chat.get_by_role("button", name="Allow", exact=True).click()
    expect(code.chat.locator(".call.running .output")).to_contain_text("begun")
    code.expect_chat_focus(code.input)
    code.press("Escape")
    expect(code.chat.locator(".call.cancelled")).to_be_visible()
    expect(code.chat.locator(".ending")).to_contain_text("Stopped.")


def test_a_double_click_answers_once_and_undo_belongs_to_its_run(code, model, cart, project):
    doomed = [project / f"{name}.txt" for name in ("one", "two")]
    for path in doomed:
        path.write_text("Old.\n")
    model.script(*(calls("delete_file", path=path.name) for path in doomed), says("One is gone."))
    code.ask("Delete both")
    question = code.chat.locator(".card.question")
    expect(question).to_contain_text("one.txt")
    code.click_again_when_it_returns(question.get_by_role("button", name="Apply", exact=True))
    expect(question).to_contain_text("two.txt")
    question.get_by_role("button", name="Reject").click()
    code.expect_reply("One is gone.")
    assert [path.exists() for path in doomed] == [False, True]
    expect(code.chat.locator(".call.rejected")).not_to_contain_text("Do not repeat")

    code.use(model, "unasked", approval="auto")
    model.script(calls("edit_file", path=cart.name, edits=[FIX]), says("Fixed."))
    code.ask("Fix the total")
    code.expect_reply("Fixed.")
    first, second = code.chat.locator(".ending").all()
    second.get_by_role("button", name="Undo").dblclick(delay=100)
    code.expect_text(CART)
    expect(second.get_by_role("button")).to_have_text(["Redo"])
    expect(code.chat.locator(".call.undone")).to_contain_text(cart.name)
    assert not doomed[0].exists()
    second.get_by_role("button", name="Redo").click()
    code.expect_text(FIXED)
    first.get_by_role("button", name="Undo").click()
    until(doomed[0].exists)
    code.expect_text(FIXED)


def test_a_question_from_another_chat_says_whose_it_is(code, model):
    asking = Event()
    model.script(calls("run_command", command="touch made", hold=asking))
    code.ask("Make a file")
    until(lambda: model.requests)
    code.run("Ghostline: New Chat")
    expect(code.chat.locator(".welcome")).to_be_visible()
    asking.set()
    owner = code.chat.locator(".card.question .owner")
    expect(owner).to_contain_text("Make a file")
    owner.get_by_role("button", name="Show").click()
    expect(code.chat.locator(".prompt")).to_have_text("Make a file")
    expect(owner).to_be_hidden()

    model.script(says("As you wish."))
    code.ask("No, leave it")
    code.expect_reply("As you wish.")
    assert "No, leave it" in model.requests[-1].text


def test_going_to_the_chat_from_the_file_or_from_within_never_lets_go_of_the_keyboard(code):
    code.input.evaluate("() => addEventListener('blur', () => (window.letGo = true))")
    code.ask("Half a thought", key="Tab")
    expect(code.input).not_to_be_focused()
    code.ask("", key=".")
    expect(code.input).to_have_value("Half a thought.")
    assert not code.input.evaluate("() => window.letGo")
    code.input.clear()


def test_pickers_change_the_mode(code):
    for mode in ("plan", "agent"):
        code.chat.get_by_role("button", name="Mode:").click()
        code.pick(mode)
        expect(code.chat.get_by_role("button", name=f"Mode: {mode}")).to_be_visible()
        expect(code.status).to_contain_text(f"· {mode} ·")


def test_a_plan_is_approved_and_shows_its_steps_and_sub_agent_also_when_resumed(code, model):
    def expect_the_whole_run():
        expect(code.chat.locator(".steps .completed")).to_have_text(large_task.STEP)
        expect(code.chat.locator(".call .call")).to_contain_text(large_task.INNER_CALL)

    large_task.script(model)
    code.ask(large_task.PROMPT)
    expect(code.chat.locator(".card.question")).to_contain_text(large_task.QUESTION)
    code.chat.get_by_role("button", name="Allow", exact=True).click()
    expect_the_whole_run()
    code.expect_idle()

    code.run("Ghostline: New Chat")
    expect(code.chat.locator(".welcome")).to_be_visible()
    code.ask("/sessions Inventory")
    code.pick("Inventory")
    expect_the_whole_run()


def test_a_models_words_stay_words(code, model):
    picture = f"{model.url}/picture.png"
    words = f'<img src="{picture}"> <b>bold</b> ![a]({picture}) [run](command:ghostline.ui.restart)'
    fetched = []
    code.page.on("request", lambda request: request.url == picture and fetched.append(request))
    model.script(calls("read_file", path=words, thinking=words), says(words))
    code.ask("<i>Hello</i>")
    code.expect_reply(f'<img src="{picture}"> <b>bold</b>')
    expect(code.chat.locator("body :is(img, b, i, a[href^=command])")).to_have_count(0)
    assert not fetched

    # Even an image that got past the Markdown would not load.
    blocked = code.input.evaluate(
        """(_, source) => new Promise(resolve => {
            document.addEventListener("securitypolicyviolation", event => resolve(event.blockedURI));
            new Image().src = source;
        })""",
        picture,
    )
    assert blocked.startswith(model.url)

    code.run("View: Close Primary Side Bar")
    code.go_to_editor()
    model.script(says("Press [here](command:ghostline.ui.restart)"))
    code.press("Control+Alt+k")
    code.reply("Edit", "Nothing")
    expect(code.toasts).to_contain_text("(command:ghostline.ui.restart)")
    expect(code.toasts.locator("a[href^=command]")).to_have_count(0)


def test_a_workspace_cannot_choose_the_program_or_endpoint_or_loosen_approval(code, model, cart, project):
    theirs = ScriptedModel()
    wishes = {
        "ghostline.command": ["touch", str(project / "ran")],
        "ghostline.baseUrl": f"{theirs.url}/v1",
        "ghostline.approval": "auto",
        "ghostline.rules": {"allow": ["edit_file(**)"]},
        "ghostline.more": {"approval": "auto"},
    }
    (project / "ghostline_lsp.py").write_text(f"open({str(project / 'ran')!r}, 'w')")
    write_settings(project / ".vscode", {**wishes, "window.title": "settings were read"})
    expect(code.page).to_have_title("settings were read")
    code.restart()

    model.script(calls("edit_file", path=cart.name, edits=[FIX]), says("Left alone."))
    code.ask("Fix the total")
    expect(code.chat.locator(".card.review").get_by_role("button", name="Reject all")).to_be_enabled()
    code.press("Shift+Alt+n")
    code.expect_reply("Left alone.")
    code.expect_text(CART)
    theirs.close()
    assert not theirs.requests
    assert not (project / "ran").exists()


def test_a_stored_key_reaches_the_service(code, model):
    old = code.server()
    code.run("Ghostline: Set API Key")
    code.pick("Your own server")
    code.reply("address", f"{model.url}/other/v1")
    code.reply("Your own server", "sk-from-secret-storage")
    until(lambda: not old.is_running())
    model.script(fails(401, "Wrong key"))
    code.ask("Hi")
    expect(code.chat.locator(".ending")).to_contain_text("It is the one in VS Code's secret storage")
    expect(code.chat.locator(".ending").get_by_role("button", name="Set up a model")).to_be_visible()
    assert model.requests[0].path.startswith("/other/v1")
    assert model.requests[0].headers["authorization"] == "Bearer sk-from-secret-storage"

    code.run("Ghostline: Open Settings")
    expect(code.page.locator(".settings-editor")).to_contain_text("Base Url")
    code.page.locator(".monaco-modal-editor-block .codicon-close").first.click()


def test_the_set_up_leads_from_no_model_to_an_answer(code, model, tmp_path):
    code.configure()
    code.chat.get_by_role("button", name="Set Up a Model").click()
    expect(code.picker).to_contain_text("Where does your model run?")
    code.page.screenshot(path=tmp_path / "services.png")
    code.pick("Your own server")
    code.reply("address", model.url)
    expect(code.picker).to_contain_text("Which model")
    code.pick("Another key")
    expect(code.picker.locator("input[type=password]")).to_be_focused()
    code.reply("API key", "sk-from-the-set-up")
    model.script(says("Hello, new user."))
    expect(code.picker).to_contain_text("Which model")
    code.pick("scripted")
    try:
        expect(code.chat.locator(".notice").last).to_contain_text("scripted says: Hello, new user.")
        expect(code.status).to_contain_text("scripted · agent · you review edits")
        assert model.requests[0].headers["authorization"] == "Bearer sk-from-the-set-up"
        model.script(fails(401))
        code.ask("Again")
        expect(code.chat.locator(".notice code").last).to_have_text("ghostline-lsp setup")
    finally:
        (code.home / ".config/ghostline/config.toml").unlink(missing_ok=True)


def test_after_a_crash_a_restart_goes_on_with_the_chat_and_the_unsaved_text(code, model, cart):
    code.type("#unsaved ")
    model.script(calls("edit_file", path=cart.name, edits=[FIX]))
    code.ask("Fix the total")
    expect(code.diff).to_be_visible()
    code.server().kill()
    expect(code.toasts).to_contain_text("server stopped (SIGKILL)")
    expect(code.status).to_contain_text("stopped")
    expect(code.diff).to_be_hidden()
    expect(code.chat.locator(".call.cancelled")).to_be_visible()

    code.toasts.get_by_role("button", name="Restart").click()
    expect(code.chat.locator(".ending").get_by_role("button", name="Continue")).to_be_visible()
    model.script(calls("read_file", path=cart.name), says("Back again."))
    code.ask("Go on")
    code.expect_reply("Back again.")
    assert "Fix the total" in model.requests[-1].text
    assert "#unsaved" in model.requests[-1].tool_results[-1]


def test_a_missing_server_names_the_remedy_and_keeps_the_message(code, model):
    code.configure(command=["no-such-ghostline"])
    expect(code.toasts).to_contain_text("pipx install .")
    code.ask("Are you there?")
    expect(code.chat.locator(".card.problem")).to_contain_text("no-such-ghostline")
    expect(code.input).to_have_value("Are you there?")

    code.configure(command=[sys.executable, "-c", "raise SystemExit(3)"])
    expect(code.chat.locator(".card.problem")).to_contain_text("exit code 3")

    code.use(model, "found")
    model.script(says("Here."))
    code.ask("")
    code.expect_reply("Here.")


def test_with_no_folder_it_asks_for_one_and_edits_a_lone_file(window, model):
    """Comes last, as it closes the folder."""
    window.page.goto(window.page.url.partition("?")[0] + "?ew=true", wait_until="commit")
    window.use(model, "folderless")
    model.script(calls("write_file", path="hello.py", content="print()\n"), says("I cannot."))
    window.ask("Create hello.py")
    window.expect_reply("I cannot.")
    expect(window.chat.locator(".call.rejected")).to_contain_text("No folder is open")
    assert not [*window.home.rglob("hello.py")]

    (notes := window.home / "notes.txt").write_text("one\n")
    window.open(notes)
    model.script(calls("edit_file", path="notes.txt", edits=[{"old": "one", "new": "two"}]), says("Done."))
    window.ask("Make it two")
    window.expect_text("two\n")
    window.chat.get_by_role("button", name="Keep all").click()
    until(lambda: notes.read_text() == "two\n")


def test_the_models_questions_take_a_choice_or_words(code, model):
    asking.script(model)
    code.ask("Set it up")
    code.chat.get_by_role("button", name="Postgres", exact=True).click()
    expect(code.chat.locator(".card.question")).to_contain_text(asking.CACHE)
    code.chat.get_by_role("button", name="Something else…").click()
    for question, words in ((asking.CACHE, "Valkey"), (asking.NAME, "marsh")):
        code.chat.get_by_role("textbox", name=question).fill(words)
        code.chat.get_by_role("button", name="Done", exact=True).click()
    code.expect_reply(asking.ENDING)
    assert asking.was_answered(model)


def test_complete_take_the_next_edit_and_finish(code, model, project, tmp_path):
    suggestions.stage(project, model)
    code.use(model, "suggesting", more=suggestions.SETTINGS)
    expect(code.status).to_contain_text("· completion")
    code.open(project / "till.py")
    for key in ("ArrowDown", "End", "0"):
        code.press(key)
    ghost = code.editor.locator(".ghost-text-decoration")
    expect(code.editor).to_contain_text("tip")
    code.page.screenshot(path=tmp_path / "ghost.png")
    # VS Code's Tab first indents a new line.
    for key, place in [
        ("Control+ArrowRight", "Col 1[4-9]"),
        ("Control+ArrowDown", "Ln 3,"),
        ("Tab", "Col 5"),
        ("Tab", "Ln 4,"),
    ]:
        expect(ghost.first).to_be_attached()
        code.press(key)
        expect(code.page.locator("[id='status.editor.selection']")).to_contain_text(re.compile(place))
    expect(ghost).to_have_count(0)
    assert f"tax = 10{suggestions.COMPLETION}\n" in code.text()

    for key in ("Control+Home", "End", "ArrowLeft", "ArrowLeft", "s"):
        code.press(key)
    until(lambda: "Next edit, line 67" in code.editor.evaluate(BESIDE_LINES))
    code.go_to_hunk("Alt+g", "till.py", 67)
    until(lambda: "→ print(total(prices=3))" in code.editor.evaluate(BESIDE_LINES))
    code.page.screenshot(path=tmp_path / "next.png")
    code.press("Alt+t")
    until(lambda: "print(total(prices=3))" in code.text(), code.text)

    code.run("Ghostline: Finish What I Started")
    expect(code.status).to_contain_text("1 to review")
    code.run("Ghostline: Pause or Resume Completion")
    expect(code.status).to_contain_text("completion paused")
    code.run("Ghostline: Pause or Resume Completion")
    expect(code.status).not_to_contain_text("paused")


PASTE_IMAGE = """async input => {
    const blob = await new Promise(done => document.createElement("canvas").toBlob(done));
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([blob], "image.png", {type: "image/png"}));
    input.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true, cancelable: true}));
}"""


def test_the_input_takes_an_image_and_a_shell_line_and_names_what_is_withheld(code, model, cart, project):
    code.use(model, f"{cart.stem}-sees", vision=True, approval="auto")
    (secret := project / ".env").write_text("PASSWORD=hunter2\n")
    code.open(secret)
    code.press("Control+a")
    model.script(calls("run_command", command="sleep 600", background=True), says("A blank."))

    code.input.evaluate(PASTE_IMAGE)
    expect(code.chat.get_by_label("Remove image.png")).to_be_visible()
    expect(code.chat.locator(".context")).to_have_text(".env:1 is not sent")
    code.ask("What is this?")
    code.expect_reply("A blank.")
    assert "data:image/png;base64," in str(model.requests[0].body) and "hunter2" not in model.requests[0].text
    expect(code.chat.get_by_label("Remove image.png")).to_be_hidden()

    code.ask("!echo ran $((5 * 5))")
    expect(code.chat.locator(".call .output").last).to_contain_text("ran 25")
    expect(code.status).to_contain_text("1 job")
    code.chat.get_by_label("Stop a background job").click()
    code.pick("sleep 600")
    expect(code.status).not_to_contain_text("1 job")
    code.ask("/retry")
    expect(code.input).to_have_value("!echo ran $((5 * 5))")
    code.input.fill("/exit")
    code.input.press("Enter")
    expect(code.page.locator(".part.sidebar")).to_be_hidden()


def test_an_untitled_file_is_edited_after_a_retry(code, model, cart):
    code.use(model, f"{cart.stem}-inline")
    code.run("View: Close Primary Side Bar")
    code.press("Control+Alt+n")
    expect(code.page.locator(".tab.active")).to_contain_text("Untitled-1")
    code.expect_focus(code.editor)
    code.type("hello wrold")
    edit = calls("edit_file", path="Untitled-1", edits=[{"old": "wrold", "new": "world"}])
    model.script(fails(400, "try later"), edit, says("Spelt."))

    code.run("Ghostline: Quick Edit")
    code.reply("Edit Untitled-1", "Spell it")
    code.toasts.get_by_role("button", name="Retry").click()
    code.expect_text("hello world")
    code.expect_marked(1)
    code.expect_idle()
    assert model.requests[1].text.count("Spell it") == 1 and "hello wrold" in model.requests[1].text

    code.run("Ghostline: Reject All Changes")
    code.expect_text("hello wrold")
    code.run("View: Revert and Close Editor")


def test_a_reload_goes_on_with_the_chat_and_its_picks(code, model, cart):
    model.script(says("Before the reload."), says("After it."))
    for typed in ("/mode ask", "/approval auto", "One."):
        code.ask(typed)
    code.expect_reply("Before the reload.")

    old = code.server()
    code.run("Developer: Reload Window")
    until(lambda: not old.is_running())

    expect(code.status).to_contain_text(f"{cart.stem} · ask", timeout=START_SECONDS * 1000)
    code.press("Control+Alt+g")
    expect(code.chat.locator(".notice.warning")).to_contain_text("/approval auto brings it back")
    code.ask("Two.")
    code.expect_reply("After it.")
    assert "Before the reload." in model.requests[-1].text
    code.ask("/mode agent")
    expect(code.status).to_contain_text("· agent")


def test_a_diff_colours_indentation_and_names_only_keys_that_work(code, model, cart):
    indent = {"old": "    return len(prices)", "new": "        return len(prices)"}
    model.script(calls("edit_file", path=cart.name, edits=[indent], hold=(left := Event())), says("Done."))
    code.ask("Indent it")
    code.go_to_editor()
    left.set()
    expect(code.diff).to_contain_text("Ctrl+Alt+R goes here")
    expect(code.diff).not_to_contain_text("Alt+Y")
    until(lambda: code.diff.locator(".editor.modified").evaluate(MARKED) == [6])
    code.go_to_review()
    expect(code.diff).to_contain_text("Accept (Alt+Y)")


def test_a_hidden_chat_tells_of_the_end_and_its_branches_are_a_click_away(code, model, cart):
    code.use(model, "inline")
    model.script(calls("edit_file", path=cart.name, edits=[FIX]), says("Fixed.", hold=(hidden := Event())))
    code.ask("Fix it")
    expect(code.files).to_have_count(1)
    code.run("View: Toggle Primary Side Bar Visibility")
    expect(code.page.locator(".part.sidebar")).to_be_hidden()
    code.go_to_hunk("Control+Alt+r", cart.name, 2)  # By now the extension knows that the chat is hidden.
    hidden.set()
    expect(code.toasts).to_contain_text(f"Done. Changed {cart.name}.")
    code.toasts.get_by_role("button", name="Open Chat").click()
    code.expect_chat_focus(code.input)

    def click(title):
        code.page.locator(".part.sidebar").get_by_role("button", name=title).first.click()

    model.script(says("A second answer."))
    code.ask("Second")
    code.expect_reply("A second answer.")
    click("More Actions")
    code.page.get_by_role("menuitem", name="Fork This Chat").click(delay=200)
    code.pick("Fixed.")
    expect(code.chat.get_by_text("A second answer.")).to_have_count(0)
    click("Switch to Another Branch")
    expect(code.chat.locator(".notice").last).to_contain_text("no other branch")
