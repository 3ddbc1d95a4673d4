import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { SendMessageRequest, TaskState } from "@a2a-js/sdk";
import { ClientFactory, JsonRpcTransportFactory, RestTransportFactory } from "@a2a-js/sdk/client";

const [url, key, binding, mode] = process.argv.slice(2);
const Transport = binding === "JSONRPC" ? JsonRpcTransportFactory : RestTransportFactory;
const client = await new ClientFactory({ transports: [new Transport()] }).createFromUrl(url);
const options = { serviceParameters: { Authorization: `Bearer ${key}` } };

async function send(request) {
  if (mode === "blocking") return client.sendMessage(request, options);
  const events = [];
  for await (const event of client.sendMessageStream(request, options)) events.push(event);
  return events[0].payload.value;
}

for await (const line of createInterface({ input: process.stdin })) {
  const parts = [{ data: JSON.parse(line) }];
  const message = { messageId: randomUUID(), role: "ROLE_USER", parts };
  const reply = await send(SendMessageRequest.fromJSON({ message }));
  const state = reply.status && TaskState[reply.status.state].replace("TASK_STATE_", "");
  const data = (reply.artifacts?.[0] ?? reply).parts[0].content.value;
  console.log(JSON.stringify({ data, task_id: reply.id, task_state: state?.toLowerCase() }));
}
