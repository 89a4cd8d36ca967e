layout(location = 0) out vec4 result[TILE_PIXELS * TILE_SLICES];
