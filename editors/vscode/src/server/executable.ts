/** Finds the server. Nothing here looks in the workspace, which must not choose what runs. */

import { access, constants, readdir, stat } from "node:fs/promises";
import * as path from "node:path";

/** The absolute path of a program given by name, by absolute path, or from `~`. */
export async function findProgram(
  program: string,
  home: string,
  env: NodeJS.ProcessEnv,
): Promise<string | undefined> {
  const suffixes = process.platform === "win32" ? ["", ".exe"] : [""];
  const places =
    path.basename(program) === program
      ? (await searchFolders(home, env)).map((folder) => path.join(folder, program))
      : [program.replace(/^~(?=[/\\])/, () => home)];
  for (const place of places.filter(path.isAbsolute)) {
    for (const suffix of suffixes) {
      if (await isProgram(place + suffix)) return place + suffix;
    }
  }
  return undefined;
}

/** PATH, then where uv, pipx and pip install: an editor started from a desktop often lacks those. */
async function searchFolders(home: string, env: NodeJS.ProcessEnv): Promise<string[]> {
  return [
    ...(env.PATH ?? "").split(path.delimiter),
    ...[env.UV_TOOL_BIN_DIR, env.PIPX_BIN_DIR, env.XDG_BIN_HOME].filter((folder) => folder !== undefined),
    path.join(home, ".local", "bin"),
    "/opt/homebrew/bin",
    "/usr/local/bin",
    ...(await inEachVersion(path.join(home, "Library", "Python"), "bin")),
    ...(await inEachVersion(path.join(home, "AppData", "Roaming", "Python"), "Scripts")),
  ];
}

async function inEachVersion(parent: string, folder: string): Promise<string[]> {
  const versions = await readdir(parent).catch(() => []);
  return versions.map((version) => path.join(parent, version, folder));
}

async function isProgram(file: string): Promise<boolean> {
  try {
    await access(file, constants.X_OK);
    return (await stat(file)).isFile();
  } catch {
    return false;
  }
}
