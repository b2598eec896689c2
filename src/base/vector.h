/* A typed array that grows. All zeroes is an empty vector; adding an item may move the others. */
#pragma once

#include "base/common.h"

#define VECTOR(type)             \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

/* The address of a new, uninitialised last item. */
#define VECTOR_ADD(vector)                                                                \
	({                                                                                \
		__auto_type vector_ = (vector);                                           \
		if (vector_->count == vector_->capacity) {                                \
			vector_->capacity = vector_->capacity * 2 + 8;                    \
			vector_->items = memory_resize(vector_->items, vector_->capacity, \
						       sizeof(typeof(*vector_->items)));  \
		}                                                                         \
		&vector_->items[vector_->count++];                                        \
	})

#define VECTOR_EACH(item, vector)                \
	for (__auto_type item = (vector)->items; \
	     (vector)->count && item < (vector)->items + (vector)->count; item++)

/* As qsort(3) and bsearch(3), which may not be given the NULL of an empty one. */
#define VECTOR_SORT(vector, compare)                                        \
	((vector)->count ? qsort((vector)->items, (vector)->count,          \
				 sizeof(typeof(*(vector)->items)), compare) \
			 : (void)0)
#define VECTOR_SEARCH(vector, key, compare)                                   \
	((vector)->count ? bsearch(key, (vector)->items, (vector)->count,     \
				   sizeof(typeof(*(vector)->items)), compare) \
			 : NULL)

typedef VECTOR(uint32_t) id_list;

static inline void id_list_cleanup(id_list *list)
{
	free(list->items);
}

/* For a list that is a table: it grows with zeroes until it has the item. */
static inline uint32_t *id_list_at(id_list *list, size_t index)
{
	while (list->count <= index)
		*VECTOR_ADD(list) = 0;
	return &list->items[index];
}

static inline bool id_list_has(const id_list *list, uint32_t id)
{
	VECTOR_EACH(item, list)
		if (*item == id)
			return true;
	return false;
}
