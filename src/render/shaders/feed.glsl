// Copies a texel between flat tensors, whose rows may differ in length.
uniform ivec3 sizes; // the texels in a row of the copy, and the number of the last one

void main() {
    ivec2 at = ivec2(gl_FragCoord.xy);
    result = texel(min(at.y * sizes.x + at.x, sizes.y), 0);
}
