#version 300 es
// Draws a picture into a flat tensor, or a flat tensor as a picture.
precision highp float;
precision highp int;

uniform highp sampler2D picture;
uniform highp sampler2DArray tensor;
uniform bool to_tensor, bgr, colored, flip_picture, flip_target;
uniform ivec3 sizes, strides; // of the tensor's x, y and channel
uniform int row_length, first_channel, channels;
uniform vec4 gain, offset; // an element is colour * gain + offset
uniform vec4 viewport;
uniform vec2 integers; // the least and the greatest element; both 0 for floats
out vec4 result;

const vec3 LUMA = vec3(0.299, 0.587, 0.114);

vec4 pixel(bool of_tensor, ivec2 at) {
    if (!of_tensor)
        return texelFetch(picture, at, 0);
    vec4 value = vec4(0);
    for (int i = 0; i < channels; i++) {
        int index = at.x * strides.x + at.y * strides.y + (first_channel + i) * strides.z;
        int texel = index >> 2;
        value[i] = texelFetch(tensor, ivec3(texel % row_length, texel / row_length, 0), 0)[index & 3];
    }
    return value;
}

// Written out, since float textures need not be filterable. `at` counts pixels of `grid`.
vec4 bilinear(bool of_tensor, vec2 at, vec2 grid) {
    ivec2 size = of_tensor ? sizes.xy : textureSize(picture, 0);
    if (!of_tensor && flip_picture)
        at.y = grid.y - at.y;
    vec2 centre = clamp(at * (vec2(size) / grid) - 0.5, vec2(0), vec2(size - 1));
    vec2 share = fract(centre);
    ivec2 a = ivec2(centre), b = min(a + 1, size - 1);
    return mix(mix(pixel(of_tensor, a), pixel(of_tensor, ivec2(b.x, a.y)), share.x),
               mix(pixel(of_tensor, ivec2(a.x, b.y)), pixel(of_tensor, b), share.x), share.y);
}

float element(int index) {
    ivec3 at = index / strides % sizes;
    vec4 color = bilinear(false, vec2(at.xy) + 0.5, vec2(sizes.xy));
    color = channels == 1 ? vec4(dot(color.rgb, LUMA)) : bgr ? color.bgra : color;
    float value = (color * gain + offset)[at.z];
    return integers.y > 0.0 ? clamp(roundEven(value), integers.x, integers.y) : value;
}

vec4 color_at(vec2 at) {
    if (flip_target)
        at.y = viewport.w - at.y;
    vec4 color = (bilinear(true, at, viewport.zw) - offset) / gain;
    if (channels < 4)
        color = vec4(channels == 1 ? color.rrr : color.rgb, 1);
    if (!colored)
        return bgr ? color.bgra : color;
    vec4 source = bilinear(false, at, viewport.zw);
    return source + vec4(color.rgb - dot(source.rgb, LUMA), 0);
}

void main() {
    int first = (int(gl_FragCoord.y) * row_length + int(gl_FragCoord.x)) * 4;
    if (to_tensor)
        result = vec4(element(first), element(first + 1), element(first + 2), element(first + 3));
    else
        result = color_at(gl_FragCoord.xy - viewport.xy);
}
