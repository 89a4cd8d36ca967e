// Counts the bytes of every WebGL2 texture on the page, in the same way for each runtime.
const GL = WebGL2RenderingContext;

/** @type {Record<number, number>} */
const TEXEL_BYTES = {
  [GL.RGBA]: 4, [GL.RGBA8]: 4, [GL.R16F]: 2, [GL.RGBA16F]: 8, [GL.R32F]: 4, [GL.RGBA32F]: 16,
  [GL.RGBA32UI]: 16,
};

/** @param {string} method @param {(gl: WebGL2RenderingContext, values: any[]) => void} observe */
function intercept(method, observe) {
  Reflect.set(GL.prototype, method, new Proxy(Reflect.get(GL.prototype, method), {
    apply(original, gl, values) {
      observe(gl, values);
      return Reflect.apply(original, gl, values);
    },
  }));
}

/** Gives a function that tells the most that has been allocated at one time since this call. */
export function watchTextures() {
  /** @type {Map<WebGLTexture, number>} */
  const sizes = new Map();
  let total = 0;
  let most = 0;

  /** @param {WebGLTexture} texture @param {number} size */
  function resize(texture, size) {
    total += size - (sizes.get(texture) ?? 0);
    most = Math.max(most, total);
    sizes.set(texture, size);
  }

  for (const method of ['texImage2D', 'texStorage2D', 'texImage3D', 'texStorage3D']) {
    const layered = method.endsWith('3D');
    intercept(method, (gl, [, , format, width, height, layers]) => {
      if (!TEXEL_BYTES[format]) throw new Error(`texture format ${format} has no known size`);
      const texture = gl.getParameter(layered ? GL.TEXTURE_BINDING_2D_ARRAY : GL.TEXTURE_BINDING_2D);
      resize(texture, TEXEL_BYTES[format] * width * height * (layered ? layers : 1));
    });
  }
  intercept('deleteTexture', (_, [texture]) => resize(texture, 0));
  return () => most;
}
