import assert from "node:assert/strict";
import { openLibrary } from "../library.mjs";
import { eventually } from "../window.mjs";

/** The test's own extension calls the tool through `vscode.lm`, and sends its answer to the scripted server. */
async function callTool(window, model, name, input) {
  model.requests.length = 0;
  await window.command("Test: Call a Tool");
  await window.fill("The tool and its input", JSON.stringify({ name: `assertdebug_${name}`, input }));
  return eventually(async () => {
    const allow = window.find(".monaco-dialog-box .monaco-button", /^(Yes|Allow|OK)/);
    if (await allow.count()) await allow.click();
    return model.requests[0].prompt;
  });
}

export const scenarios = {
  async "an agent's tools answer, and the user sees what they found"(window, model) {
    await openLibrary(window);
    await window.command("Assert & Debug: Clear Results");
    const explained = await callTool(window, model, "explain_failure", { test: "library/test_accounts.py" });
    assert.match(explained, /^1 failure\.[^]*library\/fines\.py:\d, in fine/);
    await window.find(".tab.active", "accounts.py").waitFor();
    await window.lens(/^Fails.·.Run.again/).waitFor();
    await window.line("return owed → returned 50").waitFor();

    assert.match(await callTool(window, model, "trace_call", { call: "charge#1" }), /days_late = 3/);
    await window.line('loan["allowed"] → days_late = 3').waitFor();
    await callTool(window, model, "evaluate", { at: "library/fines.py:3", expression: "days_late * daily" });
    await window.notification("The agent evaluated days_late * daily at line 3: 60; 140").waitFor();
    assert.match(
      await callTool(window, model, "evaluate", { at: "../x.py:1", expression: "1" }),
      /outside the project/,
    );
    assert.match(await callTool(window, model, "find_fix", { test: "library" }), /\+ +cents = days_late \* daily/);
    await window.lens(/verified.fix.*Run.again/).waitFor();
  },
};
