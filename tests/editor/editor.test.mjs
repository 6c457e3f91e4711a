// The packaged extension in a real VS Code: a clean profile, a bare Python and no package index. One window serves all.
import * as fs from "node:fs";
import * as path from "node:path";
import { test } from "node:test";
import * as agents from "./scenarios/agents.mjs";
import * as assertions from "./scenarios/assertions.mjs";
import * as changes from "./scenarios/changes.mjs";
import * as explaining from "./scenarios/explaining.mjs";
import * as mainJob from "./scenarios/mainJob.mjs";
import * as models from "./scenarios/models.mjs";
import * as starts from "./scenarios/starts.mjs";
import * as views from "./scenarios/views.mjs";
import { startScriptedModel } from "./scriptedModel.mjs";
import { ROOT, Window } from "./window.mjs";

await test("in VS Code", async (suite) => {
  const model = await startScriptedModel();
  const window = await Window.open({
    extensions: [path.join(import.meta.dirname, "test-model")],
    settings: { "testModel.url": model.url, "assertdebug.budget": 150 },
  });
  suite.after(() => window.close());
  const topics = [mainJob, starts, views, explaining, assertions, changes, models, agents];
  const wanted = new RegExp(process.argv[2] ?? "");
  for (const [name, scenario] of topics.flatMap(({ scenarios }) => Object.entries(scenarios))) {
    if (!wanted.test(name)) continue;
    await suite.test(name, async () => {
      try {
        if (!name.includes("untrusted")) await window.trust();
        await scenario(window, model);
      } catch (error) {
        const folder = path.join(ROOT, "build/editor-failures", name.replace(/\W+/g, "-"));
        await window.page.screenshot({ path: path.join(folder, "window.png") });
        fs.cpSync(path.join(window.server.data, "logs"), path.join(folder, "logs"), { recursive: true });
        throw error;
      } finally {
        await window.tidy();
      }
    });
  }
});
