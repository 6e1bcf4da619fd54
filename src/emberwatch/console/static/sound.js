// The siren. Browsers keep a page silent until someone has touched it.

const audio = new AudioContext();
const oscillator = new OscillatorNode(audio, { type: "square", frequency: 880 });
const volume = new GainNode(audio, { gain: 0 });
oscillator.connect(volume).connect(audio.destination);
oscillator.start();

// Each is one loop of loudness, as [seconds, on]. The audio thread plays it, in a hidden tab too.
const PATTERNS = {
  alarm: [[0.5, 1], [0.5, 0], [0.5, 1], [0.5, 0], [0.5, 1], [1.5, 0]],
  lost: [[10, 0], [0.15, 1]],
};
const RATE = 8000;
let playing = null;
let loop = null;

export const blocked = () => audio.state !== "running";

export function onSoundChange(changed) {
  audio.addEventListener("statechange", changed);
  for (const gesture of ["click", "keydown"]) addEventListener(gesture, () => audio.resume());
}

export function sound(name) {
  if (name === playing) return;
  loop?.stop();
  [playing, loop] = [name, null];
  document.body.dataset.sound = name ?? "";
  if (!name) return;
  const levels = PATTERNS[name].flatMap(([seconds, on]) => Array(Math.round(seconds * RATE)).fill(on / 4));
  const buffer = new AudioBuffer({ length: levels.length, sampleRate: RATE });
  buffer.copyToChannel(Float32Array.from(levels), 0);
  loop = new AudioBufferSourceNode(audio, { buffer, loop: true });
  loop.connect(volume.gain);
  loop.start();
}
