#include "machine/listed.h"

#include "abi/jit_code.h"

static uint64_t key_of(struct listed *listed, const char *text)
{
	return (uintptr_t)strings_intern(&listed->keys, text, strlen(text));
}

static void id_put(struct map *ids, uint64_t key, struct build_id id)
{
	struct build_id *copy = NEW(struct build_id);

	*copy = id;
	free(map_put(ids, key, copy));
}

static struct build_id id_get(struct listed *listed, const struct map *ids, const char *text)
{
	const struct build_id *id = ids->count ? map_get(ids, key_of(listed, text)) : NULL;

	return id ? *id : (struct build_id){ 0 };
}

struct build_id listed_build(struct listed *listed, const struct facts *facts, const char *path)
{
	while (listed->builds_seen < facts->builds.count) {
		const struct recorded_build *build = &facts->builds.items[listed->builds_seen++];
		uint64_t key = key_of(listed, build->path);
		struct build_id *known = map_get(&listed->builds, key);

		if (known && !build_id_equal(known, &build->id))
			*known = (struct build_id){ 0 };
		else if (!known && build->id.size)
			id_put(&listed->builds, key, build->id);
	}
	return id_get(listed, &listed->builds, path);
}

/* A cursor over what has not been seen, which from now on has been. */
static struct cursor news_take(const struct buffer *list, size_t *seen)
{
	struct cursor news = { buffer_bytes(list) };

	if (*seen)
		cursor_bytes(&news, *seen);
	*seen = list->size;
	return news;
}

struct build_id listed_hash(struct listed *listed, const struct facts *facts, const char *key)
{
	struct cursor news = news_take(&facts->content_hashes, &listed->hashes_seen);

	while (news.rest.size) {
		struct build_id hash = CURSOR_READ(&news, struct build_id);
		const char *text = cursor_string(&news);
		if (hash.size <= BUILD_ID_MAX)
			id_put(&listed->hashes, key_of(listed, text), hash);
	}
	return id_get(listed, &listed->hashes, key);
}

struct bytes listed_jit_log(struct listed *listed, const struct facts *facts, uint32_t pid)
{
	struct cursor news = news_take(&facts->jit_logs, &listed->jit_logs_seen);

	while (news.rest.size) {
		size_t start = facts->jit_logs.size - news.rest.size;
		uint64_t owner = jit_logs_take(&news).pid;
		if (map_get(&listed->jit_logs, owner))
			continue;
		size_t *kept = NEW(size_t);
		*kept = start;
		map_put(&listed->jit_logs, owner, kept);
	}

	size_t *start = map_get(&listed->jit_logs, pid);
	if (!start)
		return (struct bytes){ 0 };
	return jit_logs_find((struct bytes){ (const uint8_t *)facts->jit_logs.data + *start,
					     facts->jit_logs.size - *start },
			     pid);
}

void listed_cleanup(struct listed *listed)
{
	strings_cleanup(&listed->keys);
	map_free_values(&listed->builds);
	map_free_values(&listed->hashes);
	map_free_values(&listed->jit_logs);
}
