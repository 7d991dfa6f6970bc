package tiled

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"strings"
)

// layer is a map, a group or any other layer, in either format.
type layer struct {
	XMLName    xml.Name   `json:"-"`
	Type       string     `json:"type" xml:"-"`
	Name       string     `json:"name" xml:"name,attr"`
	OffsetX    float64    `json:"offsetx" xml:"offsetx,attr"`
	OffsetY    float64    `json:"offsety" xml:"offsety,attr"`
	Properties []property `json:"properties" xml:"properties>property"`
	Objects    []object   `json:"objects" xml:"object"`
	Layers     []layer    `json:"layers" xml:",any"`
}

// kind is in the JSON format's words.
func (l layer) kind() string {
	if l.XMLName.Local == "layer" {
		return "tilelayer"
	}
	return l.XMLName.Local + l.Type
}

type object struct {
	ID         int        `json:"id" xml:"id,attr"`
	Name       string     `json:"name" xml:"name,attr"`
	X          float64    `json:"x" xml:"x,attr"`
	Y          float64    `json:"y" xml:"y,attr"`
	Width      float64    `json:"width" xml:"width,attr"`
	Height     float64    `json:"height" xml:"height,attr"`
	Rotation   float64    `json:"rotation" xml:"rotation,attr"`
	Properties []property `json:"properties" xml:"properties>property"`
	Polygon    polygon    `json:"polygon" xml:"polygon"`

	// These are the shapes that are not supported.
	Tile     uint32  `json:"gid" xml:"gid,attr"`
	Template string  `json:"template" xml:"template,attr"`
	Ellipse  present `json:"ellipse" xml:"ellipse"`
	Capsule  present `json:"capsule" xml:"capsule"`
	Point    present `json:"point" xml:"point"`
	Polyline present `json:"polyline" xml:"polyline"`
	Text     present `json:"text" xml:"text"`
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

type polygon []struct{ X, Y float64 }

func (p *polygon) UnmarshalXML(d *xml.Decoder, start xml.StartElement) error {
	var element struct {
		Points string `xml:"points,attr"`
	}
	err := d.DecodeElement(&element, &start)
	pairs := strings.Fields(element.Points)
	*p = make(polygon, len(pairs))
	for i, pair := range pairs {
		if _, err := fmt.Sscanf(pair, "%g,%g", &(*p)[i].X, &(*p)[i].Y); err != nil {
			return fmt.Errorf("a polygon's point %.40q is not x,y", pair)
		}
	}
	return err
}

type property struct {
	Name  string `json:"name" xml:"name,attr"`
	Value text   `json:"value" xml:"value,attr"`
}

// text is a value of any JSON type, as the XML format would have it.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	*t = text(bytes.Trim(data, `"`))
	return nil
}

func decode(data []byte, extension string) (root layer, err error) {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if extension == ".tmx" {
		err = xml.Unmarshal(data, &root)
	} else {
		err = json.Unmarshal(data, &root)
	}
	if kind := root.kind(); err == nil && kind != "map" && (kind != "" || root.Layers == nil) {
		err = fmt.Errorf("its type is %.40q", kind)
	}
	if err != nil {
		return root, fmt.Errorf("not a Tiled map: %w", err)
	}
	return root, nil
}
