// Bundles the extension and its chat page into dist/.
import { copyFile, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { build } from "esbuild";

const shared = { bundle: true, minify: true, outdir: "dist", logLevel: "warning", metafile: true };

/** The licences of the packages that went into the bundles, which must travel with them. */
async function notices(results) {
  const inputs = results.flatMap((result) => Object.keys(result.metafile.inputs));
  const folders = new Set(
    inputs.flatMap((input) => input.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []),
  );
  const texts = [];
  for (const folder of [...folders].sort()) {
    for (const name of (await readdir(folder)).filter((name) => /^licen[cs]e/i.test(name))) {
      texts.push(`${folder.split("node_modules/").at(-1)}\n\n${await readFile(`${folder}/${name}`, "utf8")}`);
    }
  }
  return texts.join(`\n${"-".repeat(80)}\n`);
}

await rm("dist", { recursive: true, force: true });
const results = await Promise.all([
  build({ ...shared, entryPoints: ["src/extension.ts"], platform: "node", external: ["vscode"] }),
  build({
    ...shared,
    entryPoints: ["webview/chat.ts", "webview/chat.css"],
    target: "chrome122",
    loader: { ".ttf": "file" },
  }),
]);
await writeFile("dist/third-party-notices.txt", await notices(results));
await copyFile("../../LICENSE", "LICENSE");
