/* Needs tap_count and EACH_UNFENCED_TAP. Gives EACH_TAP. */
// The test always holds, but a compiler cannot know that. So it has to leave each tap's fetches
// behind the branch, rather than issue those of the whole window first and run out of registers.
#define EACH_TAP(body) EACH_UNFENCED_TAP(if (k == 0 || k < tap_count) { body })
