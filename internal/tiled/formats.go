package tiled

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The types here each hold a part of a file, in either format. A field with one tag exists in that format alone.

type mapFile struct {
	XMLName       xml.Name   `json:"-"`
	Orientation   string     `json:"orientation" xml:"orientation,attr"`
	Width         int        `json:"width" xml:"width,attr"`
	Height        int        `json:"height" xml:"height,attr"`
	TileWidth     int        `json:"tilewidth" xml:"tilewidth,attr"`
	TileHeight    int        `json:"tileheight" xml:"tileheight,attr"`
	HexSideLength int        `json:"hexsidelength" xml:"hexsidelength,attr"`
	StaggerAxis   string     `json:"staggeraxis" xml:"staggeraxis,attr"`
	StaggerIndex  string     `json:"staggerindex" xml:"staggerindex,attr"`
	Infinite      bool       `json:"infinite" xml:"infinite,attr"`
	Properties    properties `json:"properties" xml:"properties"`
	Tilesets      []*tileset `json:"tilesets" xml:"tileset"`
	Layers        []layer    `json:"layers" xml:",any"`
}

// layer is a group or any other layer.
type layer struct {
	XMLName    xml.Name   `json:"-"`
	Type       string     `json:"type" xml:"-"`
	Name       string     `json:"name" xml:"name,attr"`
	OffsetX    float64    `json:"offsetx" xml:"offsetx,attr"`
	OffsetY    float64    `json:"offsety" xml:"offsety,attr"`
	Properties properties `json:"properties" xml:"properties"`
	Objects    []object   `json:"objects" xml:"object"`
	Layers     []layer    `json:"layers" xml:",any"`

	X           float64         `json:"x" xml:"x,attr"`
	Y           float64         `json:"y" xml:"y,attr"`
	Width       int             `json:"width" xml:"width,attr"`
	Height      int             `json:"height" xml:"height,attr"`
	Encoding    string          `json:"encoding" xml:"-"`
	Compression string          `json:"compression" xml:"-"`
	Data        json.RawMessage `json:"data" xml:"-"`
	Chunks      []chunk         `json:"chunks" xml:"-"`
	XMLData     struct {
		Encoding    string  `xml:"encoding,attr"`
		Compression string  `xml:"compression,attr"`
		Chunks      []chunk `xml:"chunk"`
		xmlCells
	} `json:"-" xml:"data"`
}

// The kinds of layer, in the JSON format's words.
const (
	group       = "group"
	tileLayer   = "tilelayer"
	objectLayer = "objectgroup"
	imageLayer  = "imagelayer"
)

func (l layer) kind() string {
	if l.XMLName.Local == "layer" {
		return tileLayer
	}
	return l.XMLName.Local + l.Type
}

// mayHoldWalls reports whether it, or a layer within it, has cells or objects.
func (l layer) mayHoldWalls() bool {
	cells := len(l.Data) + len(l.Chunks) + len(l.XMLData.Text) + len(l.XMLData.Tiles) + len(l.XMLData.Chunks)
	return cells+len(l.Objects) > 0 || slices.ContainsFunc(l.Layers, layer.mayHoldWalls)
}

// chunk is a rectangle of cells.
type chunk struct {
	X        int             `json:"x" xml:"x,attr"`
	Y        int             `json:"y" xml:"y,attr"`
	Width    int             `json:"width" xml:"width,attr"`
	Height   int             `json:"height" xml:"height,attr"`
	Data     json.RawMessage `json:"data" xml:"-"`
	xmlCells `json:"-"`
}

type xmlCells struct {
	Text  string `xml:",chardata"`
	Tiles []struct {
		GID gid `xml:"gid,attr"`
	} `xml:"tile"`
}

// object has pointers where a template's instance may leave a value out.
type object struct {
	ID         int        `json:"id" xml:"id,attr"`
	Name       *string    `json:"name" xml:"name,attr"`
	Type       string     `json:"type" xml:"type,attr"`
	Class      string     `json:"class" xml:"class,attr"` // Tiled 1.9's name for Type.
	X          float64    `json:"x" xml:"x,attr"`
	Y          float64    `json:"y" xml:"y,attr"`
	Width      *float64   `json:"width" xml:"width,attr"`
	Height     *float64   `json:"height" xml:"height,attr"`
	Rotation   *float64   `json:"rotation" xml:"rotation,attr"`
	GID        gid        `json:"gid" xml:"gid,attr"`
	Template   string     `json:"template" xml:"template,attr"`
	Properties properties `json:"properties" xml:"properties"`
	form
}

// form is an object's shape. With nothing set, that is a rectangle.
type form struct {
	Polygon  *points `json:"polygon" xml:"polygon"`
	Polyline *points `json:"polyline" xml:"polyline"`
	Ellipse  present `json:"ellipse" xml:"ellipse"`
	Capsule  present `json:"capsule" xml:"capsule"`
	Point    present `json:"point" xml:"point"`
	Text     present `json:"text" xml:"text"`
}

type template struct {
	Tileset *tileset `json:"tileset" xml:"tileset"`
	Object  *object  `json:"object" xml:"object"`
}

type tileset struct {
	FirstGID        gid     `json:"firstgid" xml:"firstgid,attr"`
	Source          string  `json:"source" xml:"source,attr"`
	TileWidth       float64 `json:"tilewidth" xml:"tilewidth,attr"`
	TileHeight      float64 `json:"tileheight" xml:"tileheight,attr"`
	ObjectAlignment string  `json:"objectalignment" xml:"objectalignment,attr"`
	TileRenderSize  string  `json:"tilerendersize" xml:"tilerendersize,attr"`
	FillMode        string  `json:"fillmode" xml:"fillmode,attr"`
	TileOffset      point   `json:"tileoffset" xml:"tileoffset"`
	Grid            struct {
		Orientation string `json:"orientation" xml:"orientation,attr"`
		size
	} `json:"grid" xml:"grid"`
	Tiles tiles `json:"tiles" xml:"tile"`
	// TileProperties is where JSON had them before Tiled 1.2.
	TileProperties map[gid]properties `json:"tileproperties" xml:"-"`
}

type size struct {
	Width  float64 `json:"width" xml:"width,attr"`
	Height float64 `json:"height" xml:"height,attr"`
}

type tile struct {
	ID          gid        `json:"id" xml:"id,attr"`
	Type        string     `json:"type" xml:"type,attr"`
	Class       string     `json:"class" xml:"class,attr"`
	Properties  properties `json:"properties" xml:"properties"`
	Shapes      layer      `json:"objectgroup" xml:"objectgroup"`
	size                   // Of the part of its image that it uses.
	Image       size       `json:"-" xml:"image"`
	ImageWidth  float64    `json:"imagewidth" xml:"-"`
	ImageHeight float64    `json:"imageheight" xml:"-"`
}

// tiles are by their id in the tileset.
type tiles map[gid]tile

func (t *tiles) UnmarshalJSON(data []byte) error {
	if data[0] == '{' { // Before Tiled 1.2.
		return decodePart(data, (*map[gid]tile)(t))
	}
	var list []tile
	err := decodePart(data, &list)
	*t = tiles{}
	for _, one := range list {
		(*t)[one.ID] = one
	}
	return err
}

func (t *tiles) UnmarshalXML(d *xml.Decoder, start xml.StartElement) error {
	var one tile
	err := d.DecodeElement(&one, &start)
	if *t == nil {
		*t = tiles{}
	}
	(*t)[one.ID] = one
	return err
}

// present is set by an element or a member, whatever it holds.
type present bool

func (p *present) UnmarshalJSON(data []byte) error {
	*p = string(data) != "false" && string(data) != "null"
	return nil
}

func (p *present) UnmarshalXML(d *xml.Decoder, _ xml.StartElement) error {
	*p = true
	return d.Skip()
}

type points []point

func (p *points) UnmarshalXML(d *xml.Decoder, start xml.StartElement) error {
	var element struct {
		Points string `xml:"points,attr"`
	}
	err := d.DecodeElement(&element, &start)
	for pair := range strings.FieldsSeq(element.Points) {
		first, second, _ := strings.Cut(pair, ",")
		x, errX := strconv.ParseFloat(first, 64)
		y, errY := strconv.ParseFloat(second, 64)
		if errX != nil || errY != nil {
			return fmt.Errorf("the point %.40q is not x,y", pair)
		}
		*p = append(*p, point{x, y})
	}
	return err
}

// properties hold each value as the XML format writes it. A member of a class or a list is named "whole.part".
type properties map[string]string

// get ignores the case of the name, and spaces.
func (p properties) get(name string) (value string, found bool) {
	least := ""
	for key, text := range p {
		if isNamed(key, name) && (!found || key < least) {
			least, value, found = key, strings.TrimSpace(text), true
		}
	}
	return value, found
}

// over gives these properties, and those of a base that they leave out.
func (p properties) over(base properties) properties {
	all := properties{}
	for name, value := range base {
		if _, overridden := p.get(strings.TrimSpace(name)); !overridden {
			all[name] = value
		}
	}
	for name, value := range p {
		all[name] = value
	}
	return all
}

func (p *properties) UnmarshalJSON(data []byte) error {
	*p = properties{}
	if data[0] == '{' { // Before Tiled 1.2.
		p.addJSON("", data)
		return nil
	}
	var list []struct {
		Name  string
		Value json.RawMessage
	}
	err := decodePart(data, &list)
	for _, property := range list {
		p.addJSON(property.Name, property.Value)
	}
	return err
}

func (p properties) addJSON(name string, value json.RawMessage) {
	var text string
	var members map[string]json.RawMessage
	var items []struct{ Value json.RawMessage }
	switch {
	case json.Unmarshal(value, &text) == nil:
		p[name] = text
	case json.Unmarshal(value, &members) == nil:
		for member, value := range members {
			p.addJSON(partOf(name, member), value)
		}
	case json.Unmarshal(value, &items) == nil:
		for i, item := range items {
			p.addJSON(partOf(name, strconv.Itoa(i)), item.Value)
		}
	default:
		p[name] = string(value)
	}
}

type xmlProperty struct {
	Name    string        `xml:"name,attr"`
	Type    string        `xml:"type,attr"`
	Value   string        `xml:"value,attr"`
	Lines   string        `xml:",chardata"` // A value with a line break.
	Members []xmlProperty `xml:"properties>property"`
	Items   []xmlProperty `xml:"item"`
}

func (p *properties) UnmarshalXML(d *xml.Decoder, start xml.StartElement) error {
	var element struct {
		List []xmlProperty `xml:"property"`
	}
	err := d.DecodeElement(&element, &start)
	*p = properties{}
	for _, property := range element.List {
		p.addXML(property.Name, property)
	}
	return err
}

func (p properties) addXML(name string, property xmlProperty) {
	for _, member := range property.Members {
		p.addXML(partOf(name, member.Name), member)
	}
	for i, item := range property.Items {
		p.addXML(partOf(name, strconv.Itoa(i)), item)
	}
	if property.Type != "class" && property.Type != "list" {
		p[name] = cmp.Or(property.Value, property.Lines)
	}
}

func partOf(whole, part string) string { return strings.TrimPrefix(whole+"."+part, ".") }

var errNotAMap = errors.New("not a Tiled map")

func decodeMap(data []byte) (*mapFile, error) {
	var file mapFile
	text := toUTF8(data)
	if !isXML(text) && !isJSONMap(text) {
		return nil, errNotAMap
	}
	if err := decode(text, &file); err != nil {
		return nil, err
	}
	if root := file.XMLName.Local; isXML(text) && root != "map" {
		return nil, fmt.Errorf("%w: its type is %.40q", errNotAMap, root)
	}
	return &file, nil
}

// isJSONMap takes a damaged file for a map if it has a map's words, so that it is refused and not passed over.
func isJSONMap(text []byte) bool {
	if !json.Valid(text) {
		return bytes.Contains(text, []byte(`"layers"`)) || bytes.Contains(text, []byte(`"orientation"`))
	}
	var top struct {
		Type, Orientation any
		Layers            []struct{ Type any }
	}
	_ = json.Unmarshal(text, &top) // What does not fit stays empty.
	hasTiledLayer := len(top.Layers) > 0 && (top.Layers[0].Type == tileLayer || top.Layers[0].Type == objectLayer || top.Layers[0].Type == group)
	return top.Type == "map" || top.Type == nil && (hasTiledLayer || top.Layers != nil && top.Orientation != nil)
}

func toUTF8(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // It replaces what it cannot read.
	return text
}

func isXML(text []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(text), []byte("<")) }

// decode reads either format, and gives an error its line.
func decode(text []byte, into any) error {
	if isXML(text) {
		d := xml.NewDecoder(bytes.NewReader(text))
		d.CharsetReader = func(_ string, converted io.Reader) (io.Reader, error) { return converted, nil }
		err := d.Decode(into)
		if _, hasLine := errors.AsType[*xml.SyntaxError](err); err != nil && !hasLine {
			line, _ := d.InputPos()
			err = fmt.Errorf("line %d: %w", line, err)
		}
		return err
	}
	err := json.Unmarshal(text, into)
	lineAt := func(offset int64) int { return 1 + bytes.Count(text[:min(offset, int64(len(text)))], []byte("\n")) }
	if syntax, is := errors.AsType[*json.SyntaxError](err); is {
		return fmt.Errorf("line %d: %w", lineAt(syntax.Offset), err)
	}
	if wrong, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		err = fmt.Errorf("%s: Tiled writes no %s there", cmp.Or(wrong.Field, "the top level"), wrong.Value)
		if wrong.Offset > 0 {
			return fmt.Errorf("line %d: %w", lineAt(wrong.Offset), err)
		}
	}
	return err
}

// decodePart drops an error's offset, which counts from the part's start and would give a wrong line.
func decodePart(data []byte, into any) error {
	err := json.Unmarshal(data, into)
	if wrong, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		wrong.Offset = 0
	}
	return err
}
