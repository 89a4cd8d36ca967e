// Does what job.json says, and posts the outputs and then a report to the server.
import { describeDriver } from './driver.js';
import { fetchBytes, fetchJson } from './files.js';
import { RUNTIMES } from './runtimes.js';
import { watchTextures } from './textures.js';

/** @typedef {{runtime: string, shape: number[], warmup: number, runs: number, seconds: number}} Job */

/** @param {string} name @param {BodyInit} body */
function post(name, body) {
  return fetch(name, { method: 'POST', body });
}

/** The server answers once the browser has done starting. */
function awaitRest() {
  return post('ready', '');
}

/** @param {Job} job */
async function measure(job) {
  const mostTextureBytes = watchTextures();
  const data = new Float32Array(await fetchBytes('input.bin'));
  const load = await RUNTIMES[job.runtime]({ data, shape: job.shape });
  await awaitRest();

  const loadStart = performance.now();
  const infer = await load();
  let output = await infer();
  const firstMs = performance.now() - loadStart;
  await post('first-output', output.slice());

  for (let i = 0; i < job.warmup; i++) await infer();
  const runsMs = [];
  const deadline = performance.now() + job.seconds * 1000;
  while (runsMs.length < job.runs || performance.now() < deadline) {
    const start = performance.now();
    output = await infer();
    runsMs.push(performance.now() - start);
  }
  await post('last-output', output.slice());
  return { first_ms: firstMs, runs_ms: runsMs, texture_bytes: mostTextureBytes() };
}

async function work() {
  /** @type {Job} */
  const job = await fetchJson('job.json');
  return job.runtime === 'driver' ? awaitRest().then(describeDriver) : measure(job);
}

await post('report', JSON.stringify(await work().catch(error => ({ failure: String(error) }))));
