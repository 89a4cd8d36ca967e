vec4 gather(vec4 position, int p, int s) {
    position = mix(position, position + float(source_size), lessThan(position, vec4(0.0)));
    ivec4 index = ivec4(clamp(position, 0.0, float(source_size - 1)));
    if (!LANES_DIFFER)
        return source(index.x, p, s);
    return vec4(source(index.x, p, s).x, source(index.y, p, s).y,
                source(index.z, p, s).z, source(index.w, p, s).w);
}

vec4 compute(int p, int s) {
    vec4 sum = vec4(0.0);
    for (int tap = 0; tap < tap_count; tap++)
        sum += weights(tap, p, s) * gather(indices(tap, p, s), p, s);
    return sum;
}
