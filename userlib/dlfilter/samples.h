/* SPDX-License-Identifier: MIT */
/*
 * What samples.so has perf script print before each sample, for perfgate report: a line with the mark,
 * and then these with tabs between: the period; the label's version, or 0 for none; its flags; its
 * names in hexadecimal, and after spaces its call's kind, thread, start and duration, if it has one;
 * its process, thread, time and, in hexadecimal, the thread's name, with spaces between; and the
 * event's name.
 */
#ifndef PERFGATE_DLFILTER_SAMPLES_H
#define PERFGATE_DLFILTER_SAMPLES_H

#define SAMPLES_LIBRARY "samples.so"
#define SAMPLE_MARK "\036"

#endif
