// The rest of picture.glsl, which a browser has no use for: tiled tensors, and images in planes.
#ifdef TILED
uniform ivec3 spans, is_lane, is_pixel; // of a tile; and 1 for the lane axis and the pixel axis

float element(ivec3 at) {
    ivec3 within = at % spans;
    int lane = sum(within * is_lane);
    int tile = sum(at / spans * strides), slice = lane / 4, pixel = sum(within * is_pixel);
#ifdef PACKED
    uint word = texel(tile, pixel)[lane & 3];
    if (sum(spans * is_lane) == 8) // two slices
        return unpackHalf2x16(word >> (16 * slice)).x;
    return float(word >> (8 * slice) & 255u);
#else
    if (packing.z == 1) // see tn_paired_place
        return texel(2 * tile + slice, pixel)[lane & 3];
    if (packing.z == 2)
        return texel(tile + (((tile >> packing.x) + slice) << packing.x), pixel)[lane & 3];
    return texel(tile, slice * packing.y + pixel)[lane & 3];
#endif
}
#endif

#ifdef PLANAR
uniform vec4 yuv_range; // black and the span of luma, then the middle and the span of chroma

vec4 chroma(int source, vec2 position, vec4 map, ivec2 size) {
    ivec2 subsampling = max((textureSize(plane0, 0) + size - 1) / size, 1);
    return resample(source, position, map / vec4(subsampling.xyxy),
                    min(image_bounds / subsampling.xyxy, size.xyxy - 1));
}

// It is not clamped, so that its luma is the picture's own.
vec4 image_color(vec2 position, vec4 map) {
    vec2 uv = chroma(1, position, map, textureSize(plane1, 0)).rg;
#if IMAGE == YUV
    uv.y = chroma(2, position, map, textureSize(plane2, 0)).r;
#endif
    float y = (resample(0, position, map, image_bounds).r - yuv_range.x) / yuv_range.y;
    vec2 blue_red = y + 2.0 * (1.0 - luma_weights.br) * (uv - yuv_range.z) / yuv_range.w;
    float green = (y - dot(blue_red, luma_weights.br)) / luma_weights.g;
    return vec4(blue_red.y, green, blue_red.x, 1);
}
#endif
