/* One headless context and device for a whole test program. */
#ifndef TESTS_SUPPORT_GL_H
#define TESTS_SUPPORT_GL_H

#include "context/headless.h"

/* Made at the first call, with OpenGL ES, or desktop GL if TN_TEST_API is "gl", and destroyed at
 * exit. Its log goes to standard error. Without usable GL the program fails. */
tn_device *test_device(void);
headless *test_context(void);

#endif
