// The ways to add a camera: found on the network, by its brand, by its URL, or from another program.

import { api, state } from "./api.js";
import { button, el, field, form, hint, input, more, put, select, submit } from "./dom.js";
import { capital } from "./words.js";

const BRANDS = ["hikvision", "dahua", "reolink", "axis", "tapo", "uniview"];
const MAX_IMPORT_BYTES = 1e6;

export function addCamera() {
  const [devices, outcome] = [el("div", { class: "stack", role: "status" }), el("div", { role: "status" })];
  const name = input("name", { required: true, maxlength: 80, placeholder: "Shed", autocapitalize: "sentences" });
  const address = input("url", { required: true, placeholder: "192.168.1.20, or rtsp://192.168.1.20/stream1" });
  const user = input("user");

  async function search() {
    put(devices, hint("Looking…"));
    const found = await api("discovery/devices", "POST").finally(() => put(devices));
    put(devices, found.map((device) => el("div", { class: "item" },
      el("span", {}, el("strong", {}, device.url.slice(8)), " ", device.name, " ", device.model),
      button("Use", () => {
        address.value = device.url.slice(8);
        name.value ||= device.name;
        user.focus();
      }, null, `Use ${device.url.slice(8)}`))),
    !found.length && hint("No camera answered. Turn ONVIF on in the camera, or type its address below."));
  }

  async function add({ name, url, sub_url, brand, channel, ...login }, node) {
    put(outcome);
    url = url.trim();
    // A URL is used as it is, and so is a webcam. A bare address is asked for its streams.
    const whole = /^(?!onvif)\w+:\/\/|^\d\d?$|^\/dev\//i.test(url) && !brand;
    const query = { host: url, brand, channel, ...login };
    const found = whole ? [{ settings: { url, sub_url } }] : await api("discovery/streams", "POST", query);
    const chosen = found.filter(({ settings }) => !channel || !settings.channel || settings.channel === Number(channel));
    if (!chosen.length) throw new Error(`it has the channels ${found.map(({ settings }) => settings.channel).join(", ")}`);
    for (const { settings, description } of chosen) {
      const named = chosen.length > 1 ? `${name} ${settings.channel}` : name;
      if (chosen.length > 1 && state.status.cameras.some((camera) => camera.name === named)) continue;
      const typed = url.includes("@") && !brand && !whole ? { url: url.replace(/^(onvif:\/\/)?/i, "onvif://") } : {};
      await api("cameras", "POST", { name: named, ...settings, ...typed, ...login });
      if (description) outcome.append(hint(`Added ${named}: ${description}.`));
    }
    node.reset();
  }

  async function load({ target }) {
    const [file] = target.files;
    if (!file) return;
    if (file.size > MAX_IMPORT_BYTES) throw new Error("a settings file may have at most 1 MB");
    const { added, remarks } = await api("discovery/import", "POST", { content: await file.text() }).finally(() => (target.value = ""));
    put(outcome, [added.length ? `Added ${added.join(", ")}` : "Nothing was added", ...remarks].map((text) => hint(`${text}.`)));
  }

  return [
    button("Find cameras on the network", search), devices,
    form(add, field("Camera name", name), field("Address or stream URL", address),
      el("div", { class: "pair" }, field("User", user), field("Password", input("password", { type: "password", autocomplete: "new-password" }))),
      more("Brand, channel and sub-stream",
        field("Brand, if it has no ONVIF", select({ name: "brand" }, [["", "Ask it by ONVIF"], ...BRANDS.map((one) => [one, capital(one)])])),
        field("A recorder's channel", input("channel", { type: "number", min: 1, placeholder: "All" })),
        field("Sub-stream, with a stream's URL", input("sub_url", { placeholder: "rtsp://192.168.1.20/stream2" }))),
      submit("Add camera")),
    more("Import from Frigate or go2rtc", field("Its settings file", input(null, { type: "file", onchange: load }))),
    outcome,
  ];
}
