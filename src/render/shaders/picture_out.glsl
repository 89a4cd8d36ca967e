// Draws a pixel of a tensor, whose luma may take its colour from the host's image.
void main() {
    vec4 color = (resample(TENSOR, gl_FragCoord.xy, tensor_map, tensor_bounds) - offset) / gain;
    if (channels.y < 4)
        color = vec4(channels.y == 1 ? color.rrr : color.rgb, 1);
    if (channels.z == 1)
        color = color.bgra;
#if IMAGE != NO_IMAGE
    vec4 source = image_color(gl_FragCoord.xy);
    color = within_gamut(source + vec4(color.rgb - dot(source.rgb, luma_weights), 0));
#endif
    result = color;
}
