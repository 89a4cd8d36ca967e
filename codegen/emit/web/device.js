/** @typedef {WebGL2RenderingContext} GL */
/** @typedef {[number, number, number, number]} Box */

/** One triangle that covers the viewport. */
const VERTEX_SHADER = `#version 300 es
void main() { gl_Position = vec4((gl_VertexID & 1) * 4 - 1, (gl_VertexID & 2) * 2 - 1, 0, 1); }`;

/** As in texelnet's native renderer. */
const DEFAULT_DRAW_BUDGET = 2 ** 29, SOFTWARE = /llvmpipe|softpipe|SwiftShader|Software|Basic Render/;

/** @param {GL} gl */
export function checkContext(gl) {
  if (gl.isContextLost()) throw new Error('the WebGL context was lost');
}

/**
 * @param {GL} gl
 * @returns {string}
 */
export const rendererName = gl =>
  gl.getParameter(gl.getExtension('WEBGL_debug_renderer_info')?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER);

/** @param {GL} gl */
export function checkWebGL2(gl) {
  if (!gl?.texStorage3D) throw new TypeError('the model needs a WebGL2 context');
  checkContext(gl);
}

/**
 * Returns to the event loop until `isDone`, since WebGL updates fences and queries only there.
 * @param {GL} gl
 * @param {() => unknown} isDone
 */
export async function waitUntil(gl, isDone) {
  gl.flush();
  const { port1, port2 } = new MessageChannel();
  while (!gl.isContextLost() && !isDone()) {
    // A message between two timeouts keeps the browser from slowing them to 4 ms.
    await new Promise(resolve => {
      port1.onmessage = () => setTimeout(resolve, 1);
      port2.postMessage(0);
    });
  }
  port1.close();
  checkContext(gl);
}

/** Owns a network's GL objects, and keeps the host's state from it and its state from the host. */
export class Device {
  /** @type {Map<object, () => void>} */
  #deleters = new Map();
  /** @type {Map<string, () => void>} */
  #restorers = new Map();
  /** @type {OES_draw_buffers_indexed | null} */
  #indexed;
  #drawBuffers;
  #isCpu;
  #disposed = false;
  #unflushedWork = 0;

  /**
   * @param {GL} gl
   * @param {number} drawBudget the plan's, or 0 for the device's own
   */
  constructor(gl, drawBudget) {
    this.gl = gl;
    this.#indexed = gl.getExtension('OES_draw_buffers_indexed');
    this.#drawBuffers = gl.getParameter(gl.MAX_DRAW_BUFFERS);
    this.#isCpu = SOFTWARE.test(rendererName(gl));
    this.ownBudget = this.#isCpu ? Infinity : DEFAULT_DRAW_BUDGET;
    this.budget = drawBudget || this.ownBudget;
    this.vertexArray = this.own(gl.createVertexArray(), gl.deleteVertexArray);
    this.sampler = this.own(gl.createSampler(), gl.deleteSampler);
    gl.samplerParameteri(this.sampler, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
    gl.samplerParameteri(this.sampler, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
    gl.samplerParameteri(this.sampler, gl.TEXTURE_WRAP_S, gl.CLAMP_TO_EDGE);
    gl.samplerParameteri(this.sampler, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE);
    this.vertexShader = this.#compile(gl.VERTEX_SHADER, VERTEX_SHADER);
  }

  /**
   * @template {object} T
   * @param {T | null} object
   * @param {(object: T) => void} deleter
   * @returns {T}
   */
  own(object, deleter) {
    if (!object) throw new Error('the WebGL context was lost');
    this.#deleters.set(object, () => deleter.call(this.gl, object));
    return object;
  }

  /** @param {object} object */
  release(object) {
    this.#deleters.get(object)?.();
    this.#deleters.delete(object);
  }

  dispose() {
    for (const object of this.#deleters.keys()) this.release(object);
    this.#disposed = true;
  }

  check() {
    if (this.#disposed) throw new Error('the network was disposed');
    checkContext(this.gl);
    // A context that was lost and restored works, but no longer knows the network's objects.
    if (!this.gl.isShader(this.vertexShader)) throw new Error('the WebGL context was lost');
  }

  /**
   * @param {string} what
   * @param {number} needed
   */
  checkTextureSize(what, needed) {
    const limit = this.gl.getParameter(this.gl.MAX_TEXTURE_SIZE);
    if (needed > limit) throw new RangeError(`${what} needs textures of size ${needed}, and the device allows ${limit}`);
  }

  /** Waits for all that was issued, without blocking the page. */
  async finish() {
    const { gl } = this, fence = this.own(gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0), gl.deleteSync);
    await waitUntil(gl, () => gl.getSyncParameter(fence, gl.SYNC_STATUS) !== gl.UNSIGNALED);
    this.release(fence);
  }

  /**
   * @param {number} type
   * @param {string} source
   */
  #compile(type, source) {
    const { gl } = this;
    const shader = this.own(gl.createShader(type), gl.deleteShader);
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    return shader;
  }

  /**
   * Does not wait for the driver.
   * @param {string} source
   */
  startLinking(source) {
    const { gl } = this;
    const program = this.own(gl.createProgram(), gl.deleteProgram);
    gl.attachShader(program, this.vertexShader);
    gl.attachShader(program, this.#compile(gl.FRAGMENT_SHADER, source));
    gl.linkProgram(program);
    return program;
  }

  /** @param {WebGLProgram} program */
  finishLinking(program) {
    const { gl } = this;
    if (gl.getProgramParameter(program, gl.LINK_STATUS)) return program;
    checkContext(gl);
    const logs = gl.getAttachedShaders(program)?.map(shader => gl.getShaderInfoLog(shader));
    throw new Error(`a shader failed: ${logs?.join('')}${gl.getProgramInfoLog(program)}`);
  }

  /**
   * Has a value put back at the end of `borrow`.
   * @param {number} parameter
   * @param {(value: any) => void} restore
   * @param {number} unit
   */
  #save(parameter, restore, unit = 0) {
    const key = `${parameter} ${unit}`;
    if (this.#restorers.has(key)) return;
    const value = this.gl.getParameter(parameter);
    this.#restorers.set(key, () => restore(value));
  }

  /**
   * The same for state that a host may set for single draw buffers.
   * @param {number[]} parameters
   * @param {'colorMask' | 'blendFuncSeparate' | 'blendEquationSeparate'} setter which takes their values
   */
  #saveEachBuffer(parameters, setter) {
    const { gl } = this, indexed = this.#indexed;
    /** @type {any[][]} */
    const saved = Array.from({ length: indexed ? this.#drawBuffers : 1 }, (_, buffer) =>
      parameters.flatMap(name => indexed ? gl.getIndexedParameter(name, buffer) : gl.getParameter(name)));
    this.#restorers.set(setter, () => saved.forEach((values, buffer) => {
      if (!buffer) Reflect.apply(gl[setter], gl, values);
      else if (indexed && `${values}` !== `${saved[0]}`) Reflect.apply(indexed[`${setter}iOES`], indexed, [buffer, ...values]);
    }));
  }

  /**
   * Runs `work` in a known state. Asking for some of the state waits for the GPU, so all of that is
   * asked for here, before any draw.
   * @template T
   * @param {() => T} work
   * @returns {T}
   */
  borrow(work) {
    const { gl } = this;
    this.check();
    const feedback = gl.getParameter(gl.TRANSFORM_FEEDBACK_ACTIVE) &&
      !gl.getParameter(gl.TRANSFORM_FEEDBACK_PAUSED);
    if (feedback) gl.pauseTransformFeedback();
    try {
      this.#takeBindings();
      this.#takeSwitches();
      this.#takePixelStore();
      return work();
    } finally {
      for (const restore of [...this.#restorers.values()].reverse()) restore();
      this.#restorers.clear();
      if (feedback) gl.resumeTransformFeedback();
    }
  }

  #takeBindings() {
    const { gl } = this;
    this.#save(gl.ACTIVE_TEXTURE, unit => gl.activeTexture(unit));
    this.#save(gl.CURRENT_PROGRAM, program => gl.useProgram(program));
    this.#save(gl.VERTEX_ARRAY_BINDING, array => gl.bindVertexArray(array));
    this.#save(gl.DRAW_FRAMEBUFFER_BINDING, fb => gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, fb));
    this.#save(gl.READ_FRAMEBUFFER_BINDING, fb => gl.bindFramebuffer(gl.READ_FRAMEBUFFER, fb));
    this.#save(gl.PIXEL_PACK_BUFFER_BINDING, b => gl.bindBuffer(gl.PIXEL_PACK_BUFFER, b));
    this.#save(gl.PIXEL_UNPACK_BUFFER_BINDING, b => gl.bindBuffer(gl.PIXEL_UNPACK_BUFFER, b));
    this.#save(gl.VIEWPORT, (/** @type {Box} */ box) => gl.viewport(...box));
    this.#save(gl.SCISSOR_BOX, (/** @type {Box} */ box) => gl.scissor(...box));
    gl.bindVertexArray(this.vertexArray);
    gl.bindBuffer(gl.PIXEL_PACK_BUFFER, null);
    gl.bindBuffer(gl.PIXEL_UNPACK_BUFFER, null);
  }

  #takeSwitches() {
    const { gl } = this;
    for (const capability of [gl.BLEND, gl.CULL_FACE, gl.DEPTH_TEST, gl.DITHER, gl.SCISSOR_TEST,
      gl.STENCIL_TEST, gl.RASTERIZER_DISCARD, gl.SAMPLE_ALPHA_TO_COVERAGE, gl.SAMPLE_COVERAGE]) {
      const enabled = gl.isEnabled(capability);
      this.#restorers.set(`${capability}`, () => gl[enabled ? 'enable' : 'disable'](capability));
      gl.disable(capability);
    }
    this.#saveEachBuffer([gl.COLOR_WRITEMASK], 'colorMask');
    gl.colorMask(true, true, true, true);
  }

  #takePixelStore() {
    const { gl } = this;
    for (const name of [gl.PACK_ROW_LENGTH, gl.PACK_SKIP_PIXELS, gl.PACK_SKIP_ROWS,
      gl.UNPACK_ROW_LENGTH, gl.UNPACK_IMAGE_HEIGHT, gl.UNPACK_SKIP_PIXELS, gl.UNPACK_SKIP_ROWS,
      gl.UNPACK_SKIP_IMAGES, gl.UNPACK_FLIP_Y_WEBGL, gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL]) {
      this.setPixelStore(name, 0);
    }
  }

  /**
   * @param {number} name
   * @param {number} value
   */
  setPixelStore(name, value) {
    this.#save(name, saved => this.gl.pixelStorei(name, saved));
    this.gl.pixelStorei(name, value);
  }

  /**
   * Binds a part of a buffer to the uniform binding 0.
   * @param {WebGLBuffer} buffer
   * @param {number} offset
   * @param {number} size
   */
  bindBlock(buffer, offset, size) {
    const { gl } = this, target = gl.UNIFORM_BUFFER;
    this.#save(gl.UNIFORM_BUFFER_BINDING, saved => gl.bindBuffer(target, saved));
    if (!this.#restorers.has('block')) {
      const [saved, start, length] = [gl.UNIFORM_BUFFER_BINDING, gl.UNIFORM_BUFFER_START,
        gl.UNIFORM_BUFFER_SIZE].map(name => gl.getIndexedParameter(name, 0));
      this.#restorers.set('block', () => saved && length
        ? gl.bindBufferRange(target, 0, saved, start, length) : gl.bindBufferBase(target, 0, saved));
    }
    gl.bindBufferRange(target, 0, buffer, offset, size);
  }

  /** Makes enabled blending add. */
  takeBlending() {
    const { gl } = this;
    this.#saveEachBuffer([gl.BLEND_SRC_RGB, gl.BLEND_DST_RGB, gl.BLEND_SRC_ALPHA, gl.BLEND_DST_ALPHA], 'blendFuncSeparate');
    this.#saveEachBuffer([gl.BLEND_EQUATION_RGB, gl.BLEND_EQUATION_ALPHA], 'blendEquationSeparate');
    gl.blendFunc(gl.ONE, gl.ONE);
    gl.blendEquation(gl.FUNC_ADD);
  }

  /**
   * @param {number} unit
   * @param {WebGLTexture | null} texture
   * @param {number} target
   */
  bindTexture(unit, texture, target = this.gl.TEXTURE_2D_ARRAY) {
    const { gl } = this;
    const binding = target === gl.TEXTURE_2D ? gl.TEXTURE_BINDING_2D : gl.TEXTURE_BINDING_2D_ARRAY;
    gl.activeTexture(gl.TEXTURE0 + unit);
    this.#save(gl.SAMPLER_BINDING, sampler => gl.bindSampler(unit, sampler), unit);
    this.#save(binding, saved => {
      gl.activeTexture(gl.TEXTURE0 + unit);
      gl.bindTexture(target, saved);
    }, unit);
    gl.bindSampler(unit, this.sampler);
    gl.bindTexture(target, texture);
  }

  /**
   * Draws the next parts until they come to `allowance`, and gives what is left of that. A tiled GPU
   * runs all that lies between two flushes as one job, so that too keeps within the budget.
   * @param {import('./parts.js').Parts} parts
   */
  drawParts(parts, allowance = Infinity, budget = this.budget) {
    const { gl } = this;
    while (allowance > 0 && !parts.done) {
      const { x, y, width, height, work } = parts.take(Math.min(budget, allowance));
      if (this.#unflushedWork && this.#unflushedWork + work > budget) {
        gl.flush();
        this.#unflushedWork = 0;
      }
      this.#unflushedWork += work;
      allowance -= work;
      // A CPU shades the viewport's diagonal twice. A very wide viewport moves it off the texture.
      gl.viewport(x, y, this.#isCpu ? 32767 : width, height);
      gl.scissor(x, y, width, height);
      if (this.#isCpu) gl.enable(gl.SCISSOR_TEST);
      gl.drawArrays(gl.TRIANGLES, 0, 3);
      gl.disable(gl.SCISSOR_TEST);
    }
    return allowance;
  }

  /** @param {import('./plan.js').Texture} description */
  createTexture({ format, width, height, layers }) {
    const { gl } = this;
    const texture = this.own(gl.createTexture(), gl.deleteTexture);
    this.bindTexture(0, texture);
    gl.texStorage3D(gl.TEXTURE_2D_ARRAY, 1, gl[format], width, height, layers);
    return texture;
  }

  /**
   * Leaves it bound.
   * @param {WebGLTexture} texture
   * @param {number} layers
   */
  createFramebuffer(texture, layers) {
    const { gl } = this;
    const framebuffer = this.own(gl.createFramebuffer(), gl.deleteFramebuffer);
    const attachments = Array.from({ length: layers }, (_, i) => gl.COLOR_ATTACHMENT0 + i);
    gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
    attachments.forEach((at, i) => gl.framebufferTextureLayer(gl.FRAMEBUFFER, at, texture, 0, i));
    gl.drawBuffers(attachments);
    if (gl.checkFramebufferStatus(gl.FRAMEBUFFER) !== gl.FRAMEBUFFER_COMPLETE) {
      checkContext(gl);
      throw new Error(`the device cannot draw to ${layers} float targets of this size`);
    }
    return framebuffer;
  }

  /**
   * Runs `work`, which allocates, and throws if GL ran out of memory. It clears pending GL errors.
   * @param {() => void} work
   */
  allocate(work) {
    const { gl } = this;
    this.borrow(work);
    for (let code; (code = gl.getError());) {
      checkContext(gl);
      if (code === gl.OUT_OF_MEMORY) throw new Error('the GPU is out of memory');
    }
  }
}
