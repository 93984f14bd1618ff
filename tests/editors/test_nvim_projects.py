"""One Neovim, with two repositories open."""

import subprocess
import threading

from tests.support import calls, needs, says
from tests.support.neovim import PluginNeovim, setup


def edit(name, old, new, **more):
    return calls("edit_file", path=name, edits=[{"old": old, "new": new}], **more)


def test_each_project_has_its_own_chat_questions_and_hunks(tmp_path, model):
    shop, blog = tmp_path.resolve() / "shop", tmp_path.resolve() / "blog"
    for folder in (shop, blog):
        subprocess.run([needs("git"), "init", "-q", folder], check=True)
        (folder / f"{folder.name}.py").write_text("size = 1\n")
    in_the_blog = threading.Event()
    settings = model.settings("ollama") | {"rules": {"ask": ["run_command(*)"]}}
    servers = "#vim.lsp.get_clients({ name = 'ghostline', bufnr = %s })"

    with PluginNeovim(setup(settings), shop, "shop.py") as nvim:
        model.script(edit("shop.py", "1", "2", text="Growing the shop.", hold=in_the_blog))
        nvim.command("Ghostline ask Grow the shop")
        nvim.wait_for("Growing the shop.")
        nvim.command("edit ../blog/blog.py")
        nvim.until(lambda: nvim.current() == "blog.py")
        assert nvim.lua(servers % "nil") == 1, "looking at a file starts no server"

        model.script(edit("blog.py", "1", "3"), says("The blog has grown."))
        nvim.command("Ghostline ask Grow the blog")
        nvim.wait_for("The blog has grown.")
        assert "shop" not in nvim.transcript() + model.requests[-1].text
        assert (nvim.lua(servers % "nil"), nvim.lua(servers % 0)) == (2, 1)

        model.script(calls("run_command", command="echo in $PWD"), says("The shop has grown."))
        in_the_blog.set()
        nvim.wait_for("Ghostline is waiting for you in shop.")
        assert nvim.text("shop.py") == "size = 2\n"
        assert "echo" not in nvim.transcript()
        nvim.type("gA")
        nvim.until(lambda: (blog / "blog.py").read_text() == "size = 3\n")
        assert (shop / "shop.py").read_text() == "size = 1\n"

        nvim.command("buffer shop.py")
        nvim.wait_for("echo in $PWD")
        nvim.read_question()
        nvim.command("Ghostline accept")
        nvim.wait_for("The shop has grown.")
        assert f"in {shop}" in model.requests[-1].tool_results[-1]
        assert "Grow the shop" in nvim.transcript()
        assert "blog" not in nvim.transcript()
        nvim.command("Ghostline reject-all")
        nvim.wait_for_text("shop.py", "size = 1\n")

        nvim.command("buffer blog.py")
        nvim.wait_for("The blog has grown.")
        assert not nvim.errors()
