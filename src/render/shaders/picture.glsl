// What picture_in.glsl, picture_out.glsl and feed.glsl share: reading the host's image and a tensor.
// The renderer and the web player put the version before it, and define IMAGE as one of these.
#define RGBA 0
#define NV12 1
#define YUV 2
#define EXTERNAL 3
#define SRGB 4
#define NO_IMAGE 5

#if IMAGE == NV12 || IMAGE == YUV
#define PLANAR
#endif

#if IMAGE == EXTERNAL
#extension GL_OES_EGL_image_external_essl3 : require
uniform highp samplerExternalOES plane0;
#else
uniform highp sampler2D plane0;
#endif
uniform highp sampler2D plane1, plane2;
#ifdef PACKED
uniform highp usampler2DArray tensor;
#define TEXEL uvec4
#else
uniform highp sampler2DArray tensor;
#define TEXEL vec4
#endif

precision highp float;
precision highp int;

const int NEAREST = 1, ANTIALIASED = 2, AUTO = 3;
uniform int filtering;

// A map takes a position in what is drawn to one in what is read: position * map.xy + map.zw.
// Bounds are the first and the last pixel that may be read. WebGL cannot ask a texture for its size,
// so the image's may be negative. They then mean all of it, and its map counts whole images.
uniform vec4 image_map, tensor_map;
uniform ivec4 image_bounds, tensor_bounds;

uniform vec3 luma_weights;

// An element is colour * gain + offset, in the tensor's order of channels.
uniform vec4 gain, offset;
uniform ivec3 channels; // the first, how many, and 1 for BGR

uniform int row_length; // in texels, of a flat tensor that is written

// Of the tensor that is read, but the strides also of one that is written. Its axes are x, y and
// the channel.
uniform ivec3 strides;
uniform ivec3 packing; // the row bits, the pixels of a tile, and its tn_pairing

layout(location = 0) out vec4 result;

int sum(ivec3 terms) {
    return terms.x + terms.y + terms.z;
}

TEXEL texel(int tile, int layer) {
    int row = tile >> packing.x;
    return texelFetch(tensor, ivec3(tile - (row << packing.x), row, layer), 0);
}

float flat_element(int index) {
    return float(texel(index >> 2, 0)[index & 3]);
}

#ifdef TILED
float element(ivec3 at); // in picture_native.glsl
#else
float element(ivec3 at) {
    return flat_element(sum(at * strides));
}
#endif

const int TENSOR = 3; // sources 0 to 2 are the image's planes

// GL gives an sRGB texture's colours as linear light, but a model wants the bytes that are stored.
vec4 as_stored(vec4 color) {
#if IMAGE == SRGB
    vec3 curve = 1.055 * pow(max(color.rgb, 0.0031308), vec3(1.0 / 2.4)) - 0.055;
    color.rgb = round(255.0 * min(curve, 12.92 * color.rgb)) / 255.0;
#endif
    return color;
}

vec4 fetch(int source, ivec2 at) {
    if (source == 0)
        return as_stored(texelFetch(plane0, at, 0));
    if (source == 1)
        return texelFetch(plane1, at, 0);
    if (source == 2)
        return texelFetch(plane2, at, 0);
    vec4 pixel = vec4(0);
    for (int i = 0; i < channels.y; i++)
        pixel[i] = element(ivec3(at, channels.x + i));
    return pixel;
}

// A tent filter, since the hardware's cannot be had for every format and has only 8 bits of weight.
// At the same size it reads one pixel.
vec4 resample(int source, vec2 position, vec4 map, ivec4 bounds) {
    vec2 centre = position * map.xy + map.zw;
    centre = filtering == NEAREST ? floor(centre) : centre - 0.5;
    centre = clamp(centre, vec2(bounds.xy), vec2(bounds.zw));
    vec2 radius = filtering >= ANTIALIASED ? clamp(abs(map.xy), 1.0, 16.0) : vec2(1);
    if (filtering == AUTO && max(radius.x, radius.y) < 2.001)
        radius = vec2(1);
    ivec2 first = max(ivec2(floor(centre - radius)) + 1, bounds.xy);
    ivec2 last = min(ivec2(ceil(centre + radius)) - 1, bounds.zw);
    vec4 total = vec4(0);
    float total_weight = 0.0;
    for (int y = first.y; y <= last.y; y++) {
        for (int x = first.x; x <= last.x; x++) {
            vec2 nearness = 1.0 - abs(vec2(x, y) - centre) / radius;
            total += nearness.x * nearness.y * fetch(source, ivec2(x, y));
            total_weight += nearness.x * nearness.y;
        }
    }
    return total / total_weight;
}

vec4 map_in_pixels() {
    return image_bounds.z < 0 ? image_map * vec4(textureSize(plane0, 0).xyxy) : image_map;
}

ivec4 bounds_in_pixels() {
    return image_bounds.z < 0 ? ivec4(0, 0, textureSize(plane0, 0) - 1) : image_bounds;
}

#ifdef PLANAR
vec4 image_color(vec2 position, vec4 map); // in picture_native.glsl
#define within_gamut(color) clamp(color, 0.0, 1.0)
#else
vec4 image_color(vec2 position, vec4 map) {
    return resample(0, position, map, bounds_in_pixels());
}
#define within_gamut(color) (color)
#endif
