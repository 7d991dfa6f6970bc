package walls

// queue is a binary heap. Every language has this very one, since it decides between paths of equal length.
type queue []entry

type entry struct {
	rank int64
	node int32
}

func (q *queue) push(rank int64, node int32) {
	*q = append(*q, entry{})
	heap, i := *q, len(*q)-1
	for ; i > 0 && heap[(i-1)/2].rank > rank; i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i] = entry{rank, node}
}

func (q *queue) pop() int32 {
	heap, size := *q, len(*q)-1
	top, moved, i := heap[0].node, heap[size], 0
	for child := 1; child < size; i, child = child, 2*child+1 {
		if child+1 < size && heap[child+1].rank < heap[child].rank {
			child++
		}
		if heap[child].rank >= moved.rank {
			break
		}
		heap[i] = heap[child]
	}
	heap[i], *q = moved, heap[:size]
	return top
}
