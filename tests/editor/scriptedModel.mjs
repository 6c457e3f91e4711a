// An OpenAI-compatible server on loopback. A test sets `reply`, a function from the prompt to the text of the answer.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

export async function startScriptedModel() {
  const model = { requests: [], reply: () => "OK" };
  const server = createServer(async (request, response) => {
    let body = { object: "list", data: [{ id: "small-coder" }, { id: "large-coder" }] };
    if (request.method === "POST") {
      const prompt = (await json(request)).messages.map(({ content }) => content).join("\n");
      model.requests.push({ prompt, authorization: request.headers.authorization });
      body = {
        choices: [{ index: 0, finish_reason: "stop", message: { role: "assistant", content: model.reply(prompt) } }],
      };
    }
    response.setHeader("Content-Type", "application/json").end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return Object.assign(model, { url: `http://127.0.0.1:${server.address().port}/v1` });
}
