package datagram

import (
	"encoding/hex"
	"fmt"

	"github.com/douki/douki/internal/stream"
	"github.com/douki/douki/wire"
)

// The known answers of docs/udp.md, for those who write a client in another language.
func printKnownAnswers(c Cipher) {
	ticket := &wire.Ticket{Id: []byte("ticketid"), Secret: []byte("thirty-two bytes of test secret!"), Cipher: string(c)}
	client, _ := newEndpoint(&clientRole, ticket, serverAddress)
	server, _ := newEndpoint(&serverRole, ticket, homeAddress)
	client.Out.Push(20, []byte{0x08, 0x01})
	ping := client.Out.Take(stream.ByRepeat, maxRepeatBytes)

	fmt.Println("ping     ", hex.EncodeToString(client.sealer.seal(nil, packet{kind: kindPing})))
	fmt.Println("challenge", hex.EncodeToString(server.sealer.seal(nil, packet{kind: kindChallenge, echo: 1, content: []byte("8 bytes!")})))
	fmt.Println("chunk    ", hex.EncodeToString(client.sealer.seal(nil, packet{kind: kindChunk, echo: 1, content: ping.AppendTo(nil)})))
	fmt.Println("tunnel   ", hex.EncodeToString(stream.TunnelMessage{Chunk: ping}.Encode()))
}

func Example_knownAnswers() {
	printKnownAnswers(GCM)
	// Output:
	// ping      7469636b65746964000000015dc6127a6216dfb285755c12af78df38e69e6dfcc5495a3595
	// challenge 000000019143b12174e769e7d8530b098b1a318511b2bfd23d23dea47bc9ecb203cb1f93de
	// chunk     7469636b6574696400000002e899c9e8156c5a516e838197416004a136347baeaa42d1daea71d69fedff1ae2af
	// tunnel    00000000000000000014020801
}

// The C# tests read these from docs/udp.md.
func Example_knownAnswersOfCTRHMAC() {
	printKnownAnswers(CTRHMAC)
	// Output:
	// ping      7469636b65746964000000015a9c523daa6a23bf82287501fea73a5e1bbb5fe09157f9d409
	// challenge 0000000102e24433550d93e9bad558de1761bf09b28b20816fd08b24c51b57a62ce9f2ea44
	// chunk     7469636b657469640000000280511993dca895e967b61c02bc3080dfd9cd38286675597d07ce0b558c83ffd0b1
	// tunnel    00000000000000000014020801
}
