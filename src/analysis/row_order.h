/* For this folder alone: the order of a histogram's rows. */
#pragma once

#include "analysis/histogram.h"

/* Fills in the histogram's order, by its layout. Rows that are equal in all stay as they were. */
void rows_order(struct histogram *histogram);
