#include "analysis/path_queue.h"

#include "host/thread.h"

#define BATCH_STEPS (32 << 10) /* some hundred times the work of starting a thread */

struct queued_path {
	struct weight weight;
	size_t length;
};

static void batch_empty(struct path_batch *batch, struct paths *paths)
{
	const uint32_t *steps = batch->steps.items;

	VECTOR_EACH(path, &batch->all) {
		paths_add(paths, steps, path->length, path->weight);
		steps += path->length;
	}
	batch->all.count = batch->steps.count = 0;
}

static void *queue_serve(void *context)
{
	struct path_queue *queue = context;

	batch_empty(&queue->full, &queue->paths);
	return NULL;
}

static void queue_await(struct path_queue *queue)
{
	if (queue->is_busy)
		pthread_join(queue->thread, NULL);
	queue->is_busy = false;
}

void path_queue_add(struct path_queue *queue, const uint32_t *steps, size_t length,
		    struct weight weight)
{
	queue->has_any = true;
	*VECTOR_ADD(&queue->filling.all) = (struct queued_path){ weight, length };
	for (size_t i = 0; i < length; i++)
		*VECTOR_ADD(&queue->filling.steps) = steps[i];
	if (queue->filling.steps.count < BATCH_STEPS)
		return;

	queue_await(queue);
	struct path_batch empty = queue->full;
	queue->full = queue->filling;
	queue->filling = empty;
	queue->is_busy = thread_start_beside(&queue->thread, queue_serve, queue);
	if (!queue->is_busy)
		queue_serve(queue);
}

const struct paths *path_queue_settle(struct path_queue *queue)
{
	queue_await(queue);
	batch_empty(&queue->filling, &queue->paths);
	return &queue->paths;
}

static void batch_cleanup(struct path_batch *batch)
{
	free(batch->all.items);
	id_list_cleanup(&batch->steps);
}

void path_queue_cleanup(struct path_queue *queue)
{
	queue_await(queue);
	batch_cleanup(&queue->filling);
	batch_cleanup(&queue->full);
	paths_cleanup(&queue->paths);
}
