// Makes four elements of a flat input from the host's image.
uniform ivec3 sizes;  // of the tensor's axes
uniform ivec4 placed; // its first and last pixel that the image covers
uniform vec4 padding;
uniform vec3 integers; // 1 if the elements are integers, then the least and the greatest

float input_element(int index) {
    ivec3 at = index / strides % sizes;
    vec4 color = image_color(vec2(at.xy) + 0.5);
    if (at.xy != clamp(at.xy, placed.xy, placed.zw))
        color = padding;
    if (channels.y == 1)
        color.r = dot(color.rgb, luma_weights);
    else if (channels.z == 1)
        color = color.bgra;
    float value = (within_gamut(color) * gain + offset)[at.z];
    return integers.x == 1.0 ? clamp(roundEven(value), integers.y, integers.z) : value;
}

void main() {
    ivec2 at = ivec2(gl_FragCoord.xy);
    int first = ((at.y << packing.x) + at.x) * 4;
    result = vec4(input_element(first), input_element(first + 1), input_element(first + 2),
                  input_element(first + 3));
}
