

movemove
