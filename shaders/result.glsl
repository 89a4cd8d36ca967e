layout(location = 0) out vec4 result[LAYERS];
