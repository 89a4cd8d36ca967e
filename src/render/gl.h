/* The GL functions that the renderer calls, in a table for each context. */
#ifndef TN_RENDER_GL_H
#define TN_RENDER_GL_H

#include "texelnet/renderer.h"

/* Only the types and constants of OpenGL ES 3.0 are needed from it. */
#ifndef TN_GL_HEADER
#define TN_GL_HEADER "glad/gl.h"
#endif
#include TN_GL_HEADER

#if defined(_WIN32) && !defined(_WIN64)
#define TN_GL_CALL __stdcall
#else
#define TN_GL_CALL
#endif

/* Constants of desktop GL and of extensions. */
enum {
    TN_GL_CONTEXT_LOST = 0x0507,
    TN_GL_POLYGON_MODE = 0x0B40,
    TN_GL_POLYGON_SMOOTH = 0x0B41,
    TN_GL_COLOR_LOGIC_OP = 0x0BF2,
    TN_GL_UNPACK_SWAP_BYTES = 0x0CF0,
    TN_GL_PACK_SWAP_BYTES = 0x0D00,
    TN_GL_FILL = 0x1B02,
    TN_GL_CLIP_DISTANCE0 = 0x3000,
    TN_GL_QUERY_COUNTER_BITS = 0x8864,
    TN_GL_TIME_ELAPSED = 0x88BF,
    TN_GL_CLAMP_READ_COLOR = 0x891C,
    TN_GL_TEXTURE_EXTERNAL = 0x8D65,
    TN_GL_TEXTURE_BINDING_EXTERNAL = 0x8D67,
    TN_GL_FRAMEBUFFER_SRGB = 0x8DB9,
    TN_GL_TIMESTAMP = 0x8E28,
    TN_GL_SAMPLE_MASK = 0x8E51,
    TN_GL_GPU_DISJOINT = 0x8FBB,
    TN_GL_QUERY_BUFFER = 0x9192,
    TN_GL_QUERY_BUFFER_BINDING = 0x9193,
    TN_GL_COMPLETION_STATUS = 0x91B1,
};

/* clang-format off */

/* X(result, name, parameters). OpenGL ES 3.0 and OpenGL 3.3 both have all of these. */
#define TN_GL_FUNCTIONS(X) \
    X(void, ActiveTexture, (GLenum)) \
    X(void, AttachShader, (GLuint, GLuint)) \
    X(void, BeginQuery, (GLenum, GLuint)) \
    X(void, BindBuffer, (GLenum, GLuint)) \
    X(void, BindBufferBase, (GLenum, GLuint, GLuint)) \
    X(void, BindBufferRange, (GLenum, GLuint, GLuint, GLintptr, GLsizeiptr)) \
    X(void, BindFramebuffer, (GLenum, GLuint)) \
    X(void, BindSampler, (GLuint, GLuint)) \
    X(void, BindTexture, (GLenum, GLuint)) \
    X(void, BindVertexArray, (GLuint)) \
    X(void, BlendEquation, (GLenum)) \
    X(void, BlendEquationSeparate, (GLenum, GLenum)) \
    X(void, BlendFuncSeparate, (GLenum, GLenum, GLenum, GLenum)) \
    X(void, BufferData, (GLenum, GLsizeiptr, const void *, GLenum)) \
    X(GLenum, CheckFramebufferStatus, (GLenum)) \
    X(GLenum, ClientWaitSync, (GLsync, GLbitfield, GLuint64)) \
    X(void, ColorMask, (GLboolean, GLboolean, GLboolean, GLboolean)) \
    X(void, CompileShader, (GLuint)) \
    X(GLuint, CreateProgram, (void)) \
    X(GLuint, CreateShader, (GLenum)) \
    X(void, ClearBufferfv, (GLenum, GLint, const GLfloat *)) \
    X(void, CopyTexSubImage3D, (GLenum, GLint, GLint, GLint, GLint, GLint, GLint, GLsizei, GLsizei)) \
    X(void, DeleteBuffers, (GLsizei, const GLuint *)) \
    X(void, DeleteFramebuffers, (GLsizei, const GLuint *)) \
    X(void, DeleteProgram, (GLuint)) \
    X(void, DeleteQueries, (GLsizei, const GLuint *)) \
    X(void, DeleteSamplers, (GLsizei, const GLuint *)) \
    X(void, DeleteShader, (GLuint)) \
    X(void, DeleteSync, (GLsync)) \
    X(void, DeleteTextures, (GLsizei, const GLuint *)) \
    X(void, DeleteVertexArrays, (GLsizei, const GLuint *)) \
    X(void, Disable, (GLenum)) \
    X(void, DrawArrays, (GLenum, GLint, GLsizei)) \
    X(void, DrawBuffers, (GLsizei, const GLenum *)) \
    X(void, Enable, (GLenum)) \
    X(void, EndQuery, (GLenum)) \
    X(GLsync, FenceSync, (GLenum, GLbitfield)) \
    X(void, Finish, (void)) \
    X(void, Flush, (void)) \
    X(void, FramebufferTexture2D, (GLenum, GLenum, GLenum, GLuint, GLint)) \
    X(void, FramebufferTextureLayer, (GLenum, GLenum, GLuint, GLint, GLint)) \
    X(void, GenBuffers, (GLsizei, GLuint *)) \
    X(void, GenFramebuffers, (GLsizei, GLuint *)) \
    X(void, GetFramebufferAttachmentParameteriv, (GLenum, GLenum, GLenum, GLint *)) \
    X(void, GenQueries, (GLsizei, GLuint *)) \
    X(void, GenSamplers, (GLsizei, GLuint *)) \
    X(void, GenTextures, (GLsizei, GLuint *)) \
    X(void, GenVertexArrays, (GLsizei, GLuint *)) \
    X(GLenum, GetError, (void)) \
    X(void, GetInteger64i_v, (GLenum, GLuint, GLint64 *)) \
    X(void, GetIntegeri_v, (GLenum, GLuint, GLint *)) \
    X(void, GetIntegerv, (GLenum, GLint *)) \
    X(void, GetProgramInfoLog, (GLuint, GLsizei, GLsizei *, GLchar *)) \
    X(void, GetProgramiv, (GLuint, GLenum, GLint *)) \
    X(void, GetQueryObjectuiv, (GLuint, GLenum, GLuint *)) \
    X(void, GetQueryiv, (GLenum, GLenum, GLint *)) \
    X(void, GetShaderInfoLog, (GLuint, GLsizei, GLsizei *, GLchar *)) \
    X(void, GetShaderiv, (GLuint, GLenum, GLint *)) \
    X(const GLubyte *, GetString, (GLenum)) \
    X(const GLubyte *, GetStringi, (GLenum, GLuint)) \
    X(GLint, GetUniformLocation, (GLuint, const GLchar *)) \
    X(GLboolean, IsEnabled, (GLenum)) \
    X(GLboolean, IsProgram, (GLuint)) \
    X(void, LinkProgram, (GLuint)) \
    X(void *, MapBufferRange, (GLenum, GLintptr, GLsizeiptr, GLbitfield)) \
    X(void, PixelStorei, (GLenum, GLint)) \
    X(void, ReadBuffer, (GLenum)) \
    X(void, ReadPixels, (GLint, GLint, GLsizei, GLsizei, GLenum, GLenum, void *)) \
    X(void, SamplerParameteri, (GLuint, GLenum, GLint)) \
    X(void, Scissor, (GLint, GLint, GLsizei, GLsizei)) \
    X(void, ShaderSource, (GLuint, GLsizei, const GLchar *const *, const GLint *)) \
    X(void, TexImage3D, (GLenum, GLint, GLint, GLsizei, GLsizei, GLsizei, GLint, GLenum, GLenum, \
                         const void *)) \
    X(void, TexParameteri, (GLenum, GLenum, GLint)) \
    X(void, TexSubImage3D, (GLenum, GLint, GLint, GLint, GLint, GLsizei, GLsizei, GLsizei, GLenum, \
                            GLenum, const void *)) \
    X(void, Uniform1fv, (GLint, GLsizei, const GLfloat *)) \
    X(void, Uniform1iv, (GLint, GLsizei, const GLint *)) \
    X(void, Uniform2fv, (GLint, GLsizei, const GLfloat *)) \
    X(void, Uniform2iv, (GLint, GLsizei, const GLint *)) \
    X(void, Uniform3fv, (GLint, GLsizei, const GLfloat *)) \
    X(void, Uniform3iv, (GLint, GLsizei, const GLint *)) \
    X(void, Uniform4fv, (GLint, GLsizei, const GLfloat *)) \
    X(void, Uniform4iv, (GLint, GLsizei, const GLint *)) \
    X(GLboolean, UnmapBuffer, (GLenum)) \
    X(void, UseProgram, (GLuint)) \
    X(void, Viewport, (GLint, GLint, GLsizei, GLsizei))

/* X(result, name, parameters, suffix on desktop GL, suffix on ES). A loader may find these where
 * they do not work, so tn_features says when each may be called. */
#define TN_GL_OPTIONAL_FUNCTIONS(X) \
    X(void, BlendEquationi, (GLuint, GLenum), ARB, EXT) \
    X(void, BlendEquationSeparatei, (GLuint, GLenum, GLenum), ARB, EXT) \
    X(void, BlendFuncSeparatei, (GLuint, GLenum, GLenum, GLenum, GLenum), ARB, EXT) \
    X(void, ClampColor, (GLenum, GLenum), , ) \
    X(void, ColorMaski, (GLuint, GLboolean, GLboolean, GLboolean, GLboolean), , EXT) \
    X(void, Enablei, (GLenum, GLuint), , EXT) \
    X(GLenum, GetGraphicsResetStatus, (void), ARB, EXT) \
    X(void, GetProgramBinary, (GLuint, GLsizei, GLsizei *, GLenum *, void *), , ) \
    X(void, GetQueryObjectui64v, (GLuint, GLenum, GLuint64 *), , EXT) \
    X(void, InvalidateFramebuffer, (GLenum, GLsizei, const GLenum *), , ) \
    X(GLboolean, IsEnabledi, (GLenum, GLuint), , EXT) \
    X(void, PauseTransformFeedback, (void), , ) \
    X(void, PolygonMode, (GLenum, GLenum), , ) \
    X(void, ProgramBinary, (GLuint, GLenum, const void *, GLsizei), , ) \
    X(void, ProgramParameteri, (GLuint, GLenum, GLint), , ) \
    X(void, QueryCounter, (GLuint, GLenum), , EXT) \
    X(void, ResumeTransformFeedback, (void), , )

/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of a declaration */
#define TN_GL_MEMBER(result, name, parameters) result(TN_GL_CALL *name) parameters;
#define TN_GL_OPTIONAL_MEMBER(result, name, parameters, desktop, es)                               \
    TN_GL_MEMBER(result, name, parameters)
/* NOLINTEND(bugprone-macro-parentheses) */

typedef struct tn_gl {
    TN_GL_FUNCTIONS(TN_GL_MEMBER)
    TN_GL_OPTIONAL_FUNCTIONS(TN_GL_OPTIONAL_MEMBER)
} tn_gl;

/* Fills a zeroed table for the current context. What is not found stays NULL. */
void tn_gl_load(tn_gl *gl, tn_proc (*get_proc)(void *user, const char *name), void *user,
                bool desktop);

#endif
