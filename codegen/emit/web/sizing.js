import { product } from './elements.js';

/** @typedef {import('./plan.js').Plan} Plan */

const GUARANTEED_TEXTURE_SIZE = 2048, IMAGE_WIDTH = 64;

/** @param {number} count */
const bitsFor = count => 32 - Math.clz32(count - 1);

/**
 * Folds a tensor's tiles into rows of 2^fold. An image keeps its own rows if they fit.
 * @param {import('./plan.js').SizedTensor} tensor
 * @param {number[]} shape
 */
function arrange({ flat, axes, spans }, shape) {
  const tiles = axes.map((axis, i) => Math.ceil(shape[axis] / spans[i]));
  const count = Math.ceil(product(tiles) / (flat ? 4 : 1)), row = tiles.at(-1) ?? 1;
  const isImage = !flat && row >= IMAGE_WIDTH && Math.max(row, count / row) <= GUARANTEED_TEXTURE_SIZE;
  const fold = isImage ? bitsFor(row) : bitsFor(count) + 1 >> 1;
  const width = isImage ? row : 1 << fold;
  if (isImage) tiles[tiles.length - 1] = 1 << fold;
  const strides = tiles.map((_, i) => product(tiles.slice(i + 1)));
  return { shape, width, height: Math.ceil(count / width), quantities: [fold, product(tiles), ...strides] };
}

/**
 * Gives a copy of the plan for inputs of another size.
 * @param {Plan} template
 * @param {number} width
 * @param {number} height
 * @returns {Plan}
 */
export function resizePlan(template, width, height) {
  const plan = structuredClone(template), { sizing } = plan;
  if (!sizing) throw new Error('the model was emitted for one size');
  const { step, largest } = sizing;
  if (![width, height].every(side => side > 0 && side <= largest && side % step === 0)) {
    throw new RangeError(`the size is ${width}x${height}, and must be multiples of ${step} up to ${largest}`);
  }
  /** @param {import('./plan.js').Extent} extent */
  const measure = ([perRow, perColumn, offset]) => (perRow * height + perColumn * width) / step + offset;
  const layouts = sizing.tensors.map(tensor => {
    const shape = tensor.shape.map(measure);
    if (shape.some(size => size < 1)) throw new RangeError(`${width}x${height} is too small for the model`);
    if (product(shape) > 2 ** 30) throw new RangeError(`${width}x${height} is too large for the model`);
    return arrange(tensor, shape);
  });

  for (const texture of plan.textures) if (texture.offset === undefined) texture.width = texture.height = 1;
  /** @type {(texture: number, layout: { width: number, height: number }) => void} */
  const cover = (texture, layout) => {
    const grown = plan.textures[texture];
    grown.width = Math.max(grown.width, layout.width);
    grown.height = Math.max(grown.height, layout.height);
  };
  plan.inputs.forEach((port, i) => {
    port.shape = layouts[i].shape;
    if (port.texture >= 0) cover(port.texture, layouts[i]);
  });
  plan.outputs.forEach((port, i) => { port.shape = layouts[sizing.outputs[i]].shape; });
  plan.passes.forEach((pass, i) => {
    const layout = layouts[plan.inputs.length + i];
    for (const draw of plan.draws.slice(pass.first_draw, pass.first_draw + pass.draw_count)) {
      Object.assign(draw, { width: layout.width, height: layout.height });
      cover(draw.target, layout);
    }
  });
  for (const [draw, uniform, component, tensor, quantity] of sizing.geometry) {
    plan.draws[draw].uniforms[uniform][component] = layouts[tensor].quantities[quantity];
  }
  for (const [draw, uniform, component, extent] of sizing.bounds) {
    plan.draws[draw].uniforms[uniform][component] = measure(extent);
  }
  return plan;
}
