// Adding somebody to tell. A phone needs no knowledge of URLs.

import { api } from "./api.js";
import { button, el, field, form, hint, input, link, more, row, submit, toast } from "./dom.js";
import { trialText } from "./words.js";

// Whoever knows a topic can read it, so it must not be guessable.
const newTopic = () => `fire-${[...crypto.getRandomValues(new Uint8Array(16))].map((n) => "abcdefghjkmnpqrstuvwxyz234567890"[n % 32]).join("")}`;

const add = (values) => api("notifiers", "POST", values).then((trial) => toast(trialText(trial)));

function phoneForm() {
  const topic = input("topic", { required: true, value: newTopic(), pattern: "[\\w\\-]{1,64}" });
  const server = input("server", { required: true, value: "https://ntfy.sh", type: "url" });
  const subscribe = link("Subscribe on this Android phone", "#/setup", "button");
  subscribe.hidden = !/Android/.test(navigator.userAgent);
  subscribe.onclick = () => {
    const { host, protocol } = new URL(server.value);
    subscribe.href = `ntfy://${host}/${topic.value}${protocol === "http:" ? "?secure=false" : ""}`;
  };
  async function copy() {
    topic.select();
    await navigator.clipboard.writeText(topic.value);
    toast("The topic is copied.");
  }
  async function save({ name }, node) {
    await add({ name, url: `${server.value.replace(/^http/i, "ntfy").replace(/\/+$/, "")}/${topic.value}` });
    node.reset();
    topic.value = newTopic();
  }
  return form(save,
    el("ol", {}, ["Install the free app ntfy from your phone's app store.", "In it, press + and subscribe to the topic below.",
      "Press Add phone. A test message arrives."].map((step) => el("li", {}, step))),
    field("Topic", topic), row(navigator.clipboard && button("Copy the topic", copy), subscribe),
    el("div", { class: "pair" }, field("Whose phone", input("name", { required: true, maxlength: 80, value: "My phone" })), field("ntfy server", server)),
    hint("Alarms and their snapshots pass through that server. Keep the topic private."),
    submit("Add phone"));
}

export const addNotifier = () => [
  phoneForm(),
  more("Another service, a webhook or MQTT", form((values, node) => add(values).then(() => node.reset()),
    field("Notifier name", input("name", { required: true, maxlength: 80 })),
    field("Notifier URL", input("url", { required: true, placeholder: "tgram://TOKEN/CHAT" })),
    hint("Any Apprise URL, an https:// webhook, or an mqtt:// broker. It is sent a test message."),
    submit("Add notifier"))),
];
