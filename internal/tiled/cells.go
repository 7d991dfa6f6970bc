package tiled

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// maxCells bounds a tile layer, since a few compressed bytes can stand for any number.
const maxCells = 1 << 24

// gid is a tile's number among all of a map's tilesets, with flags in its top bits. 0 is no tile.
type gid uint32

const (
	flipsX gid = 1 << (31 - iota)
	flipsY
	flipsDiagonally // On a hexagonal map, a turn of 60°.
	turns120
	flags = flipsX | flipsY | flipsDiagonally | turns120
)

// eachCell visits the cells of a tile layer that hold a tile.
func (l *layer) eachCell(visit func(column, row int, id gid) error) error {
	chunks := append(l.Chunks, l.XMLData.Chunks...)
	whole := chunk{Width: l.Width, Height: l.Height, Data: l.Data, xmlCells: l.XMLData.xmlCells}
	if len(chunks) == 0 && (whole.Data != nil || whole.Tiles != nil || strings.TrimSpace(whole.Text) != "") {
		chunks = []chunk{whole}
	}
	room := maxCells
	for _, c := range chunks {
		if min(c.Width, c.Height) < 0 || max(c.Width, c.Height) > maxCells || c.Width*c.Height > room {
			return fmt.Errorf("it is %d by %d cells, and a layer may have %d in all", c.Width, c.Height, maxCells)
		}
		room -= c.Width * c.Height
		ids, err := c.decode(cmp.Or(l.Encoding, l.XMLData.Encoding), cmp.Or(l.Compression, l.XMLData.Compression))
		if err == nil && len(ids) != c.Width*c.Height {
			err = fmt.Errorf("it has %d cells, and not %d by %d", len(ids), c.Width, c.Height)
		}
		if err != nil {
			return fmt.Errorf("the data from column %d, row %d: %w", c.X, c.Y, err)
		}
		for i, id := range ids {
			if column, row := int(l.X)+c.X+i%c.Width, int(l.Y)+c.Y+i/c.Width; id&^flags != 0 {
				if err := visit(column, row, id); err != nil {
					return fmt.Errorf("column %d, row %d: %w", column, row, err)
				}
			}
		}
	}
	return nil
}

func (c chunk) decode(encoding, compression string) (ids []gid, err error) {
	switch {
	case encoding == "base64":
		if c.Data != nil && json.Unmarshal(c.Data, &c.Text) != nil {
			return nil, fmt.Errorf("%.20s is not base64", c.Data)
		}
		return unpack(c.Text, compression, c.Width*c.Height)
	case encoding != "csv" && encoding != "":
		return nil, fmt.Errorf("%.40q is not an encoding; use CSV or Base64", encoding)
	case c.Data != nil:
		c.Text = strings.Trim(string(c.Data), "[]")
	}
	for _, t := range c.Tiles {
		ids = append(ids, t.GID)
	}
	for field := range strings.FieldsSeq(strings.ReplaceAll(c.Text, ",", " ")) {
		id, err := strconv.ParseUint(field, 10, 32)
		if err != nil {
			return nil, fmt.Errorf("cell %d: %.40q is not a tile's number", len(ids)+1, field)
		}
		ids = append(ids, gid(id))
	}
	return ids, nil
}

func unpack(text, compression string, count int) (ids []gid, err error) {
	packed, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
	if err != nil {
		return nil, err
	}
	var source io.Reader = bytes.NewReader(packed)
	switch compression {
	case "":
	case "gzip":
		source, err = gzip.NewReader(source)
	case "zlib":
		source, err = zlib.NewReader(source)
	case "zstd":
		// Decoding on this goroutine leaves nothing to close.
		source, err = zstd.NewReader(source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(8*maxCells))
	default:
		err = fmt.Errorf("%.40q is not a compression; use gzip, zlib or Zstandard", compression)
	}
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(source, 4*int64(count+1)))
	for ; len(data) >= 4; data = data[4:] {
		ids = append(ids, gid(binary.LittleEndian.Uint32(data)))
	}
	return ids, err
}
