package commands

import (
	"github.com/douki/douki/internal/clients"
	"github.com/douki/douki/internal/delivery"
	"github.com/douki/douki/internal/schema"
	"github.com/douki/douki/wire"
)

// maxFieldsBytes keeps a reply in JSON within a frame of 64 KB.
const maxFieldsBytes = 45 << 10

// decode leaves a declared command's request in its Data, in the canonical encoding.
func (d *Desk) decode(o *order, m clients.Message) *wire.Refusal {
	name, declaration := o.GetName(), d.rules.Schema()
	if name == "" {
		return nil
	}
	if declaration != nil {
		o.declared = declaration.Command(name)
	}
	if o.declared == nil {
		return wire.Refuse(wire.Malformed, "the game declares no command %.40q", name)
	}
	var err error
	if o.from.Encoding() == wire.JSON && len(o.Data) == 0 {
		o.Data, err = o.declared.Request.ParseJSON(wire.FieldsIn(m.Data))
	} else {
		o.Data, err = o.declared.Request.Parse(o.Data)
	}
	if err != nil {
		return wire.Refuse(wire.Malformed, "%s: %v", name, err)
	}
	return nil
}

// send gives a client without generated code the reply's fields in place of its bytes. It skips one that has gone.
func (d *Desk) send(c *clients.Client, reply *wire.Reply) {
	if c.State() != clients.Entered && c.State() != clients.Travelling {
		return
	}
	var declared *schema.Command
	if declaration := d.rules.Schema(); declaration != nil {
		declared = declaration.Command(reply.GetName())
	}
	if declared == nil || reply.Code != nil || c.Encoding() != wire.JSON || c.Terms.Deltas {
		d.clients.Tell(c, wire.OpReply, reply)
		return
	}
	fields := declared.Reply.AppendJSON(nil, reply.Data, schema.Owner)
	if len(fields) > maxFieldsBytes {
		d.clients.Tell(c, wire.OpReply, lost(reply, "the command ran, and its reply is too large for JSON"))
		return
	}
	bare := &wire.Reply{Id: reply.Id, Seq: reply.Seq, Name: reply.Name}
	d.clients.Out.Emit(wire.OpReply, []*delivery.Recipient{&c.Recipient}, wire.JSON, wire.WithFields(wire.JSON.Marshal(bare), fields))
}

// lost stands in for the reply of a command that ran.
func lost(reply *wire.Reply, why string) *wire.Reply {
	return &wire.Reply{Id: reply.Id, Seq: reply.Seq, Name: reply.Name, Code: new(wire.ReplyLost), Error: why}
}
