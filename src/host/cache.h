/* Putting memory into a known cache state, and the floor for reading it. */
#ifndef BOXGATE_HOST_CACHE_H
#define BOXGATE_HOST_CACHE_H

#include <stddef.h>
#include <stdint.h>

/* Removes the memory from every CPU cache, as if it had just arrived by DMA. */
void cache_evict(const void *data, size_t size);

/* The read floor on this CPU's widest vectors: the highest byte, read once in address order. */
typedef int8_t cache_reader(const void *data, size_t size);
cache_reader *cache_read_floor(void);

#endif
