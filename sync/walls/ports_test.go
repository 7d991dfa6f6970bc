package walls

import (
	"fmt"
	"hash/fnv"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/douki/douki/internal/dev/mono"
	"github.com/douki/douki/internal/dev/nodejs"
)

// player answers calls, as testdata/Player.cs and client/js/test/geometry.ts do.
// A call is a line with a name and numbers, and its answer is a line of numbers.
type player struct {
	list  []Wall
	space *Space
	n     []int64
}

func (p *player) next() int32 {
	defer func() { p.n = p.n[1:] }()
	return int32(p.n[0])
}

func (p *player) point() Point   { return point(p.next(), p.next()) }
func (p *player) circle() Circle { return Circle{p.point(), p.next(), p.next(), uint32(p.next())} }
func (p *player) body() *Body    { return p.space.Body(uint32(p.next())) }

var plain = strings.NewReplacer("{", " ", "}", " ", "[", " ", "]", " ", "true", "1", "false", "0")

func (p *player) play(call string) string {
	words := strings.Fields(call)
	p.n = nil
	for _, word := range words[1:] {
		n, _ := strconv.ParseInt(word, 10, 64)
		p.n = append(p.n, n)
	}
	return strings.Join(strings.Fields(plain.Replace(fmt.Sprint(p.answer(words[0], p.space)))), " ")
}

func (p *player) answer(name string, s *Space) (answer []any) {
	switch name {
	case "wall":
		wall := Wall{Height: p.next(), Layer: p.next(), Door: strings.Repeat("d", int(p.next()))}
		for len(p.n) > 0 {
			wall.Points = append(wall.Points, [2]int32{p.next(), p.next()})
		}
		p.list = append(p.list, wall)
	case "space":
		m, _ := New(p.list)
		p.list, p.space = nil, NewSpace(m.Within([4]int32{p.next(), p.next(), p.next(), p.next()}), int(p.next()))
		p.space.Budget = int(p.next())
	case "door":
		s.SetDoor(strings.Repeat("d", int(p.next())), p.next() == 1)
	case "ask":
		c, to, m := p.circle(), p.point(), s.Map()
		answer = []any{m.Contains(c.At, c.Z), m.Fits(c), m.Free(c), m.Move(c, to), m.Clear(c, to), m.Path(c, to)}
		if contact, met := m.Sweep(c, to); met {
			answer = append(answer, contact)
		}
		if contact, met := m.Cast(c.At, to, c.Z, 30); met {
			answer = append(answer, contact)
		}
		for _, b := range s.Overlap(c) {
			answer = append(answer, b.ID())
		}
		if hit, _ := s.Sweep(c, to, 1); hit.Body != nil {
			answer = append(answer, hit.Body.ID(), hit.At)
		}
	case "add":
		s.Add(uint32(p.next()), Body{Circle: p.circle(), Layer: p.next(), Speed: p.next(), Fixed: p.next() == 1})
	case "remove":
		s.Remove(uint32(p.next()))
	case "go":
		p.body().GoTo(p.point(), p.next())
	case "chase":
		p.body().Chase(uint32(p.next()), p.next())
	case "steer":
		p.body().Steer(p.next(), p.next())
	case "dash":
		p.body().Dash(p.point(), p.next())
	case "stop":
		p.body().Stop()
	case "step":
		for range p.next() {
			answer = append(answer, fmt.Sprint(s.Step()))
		}
		sum := fnv.New32a()
		sum.Write(s.Save())
		answer = append(answer, len(s.Touching()), sum.Sum32(), s.Load(s.Save()) == nil)
	}
	return answer
}

// script makes up a map and some rounds of calls. Every third is as large as the limits allow.
func script(seed uint64, rounds int) (calls []string) {
	random, list := terrain(seed)
	zoom, bounds := []int32{1, 1, 20_000}[seed%3], [][4]int32{terrainBounds, wholePlane}[seed/2%2]
	if zoom > 1 {
		bounds = wholePlane
	}
	say := func(words ...any) {
		calls = append(calls, strings.Join(strings.Fields(plain.Replace(fmt.Sprintln(words...))), " "))
	}
	below := func(n int32) int32 { return random.Int32N(n * zoom) }
	rarely := func(n int32) int32 { return random.Int32N(n+1) * (random.Int32N(6) / 5) }
	place := func() Point { return point(below(700)-30*zoom, below(700)-30*zoom) }
	circle := func() Circle {
		return Circle{place(), []int32{0, 5, 11, 11}[random.IntN(4)] * min(zoom, 1500), rarely(1) * 50, uint32(rarely(1) * 2)}
	}
	for _, wall := range list {
		for i, p := range wall.Points {
			wall.Points[i] = [2]int32{p[0] * zoom, p[1] * zoom}
		}
		say("wall", rarely(1)*40, rarely(1), rarely(2), wall.Points)
	}
	say("wall", 0, 0, 1, rectangle(0, 300*zoom, 640*zoom, 8).Points)
	say("space", bounds, 10+random.IntN(30), 500<<random.IntN(6))
	const bodies = 60
	add := func(id int) { say("add", id, circle(), rarely(1), below(400), rarely(1)) }
	for id := range bodies {
		add(id)
	}
	for meeting := place(); rounds > 0; rounds-- {
		c, id := circle(), random.IntN(bodies)
		if c.At = []Point{c.At, leap(random, c.At)}[rarely(1)]; rarely(1) > 0 {
			say("door", 1, random.IntN(2))
		}
		say("ask", c, []Point{place(), leap(random, c.At)}[rarely(1)])
		say([][]any{
			{"go", id, meeting, 0}, {"go", id, meeting, 0}, {"go", id, place(), below(20)}, {"chase", id, random.IntN(2), below(20)},
			{"chase", id, 0, 0}, {"steer", id, point(random.Int32N(2000)-1000, random.Int32N(2000)-1000)},
			{"dash", id, point(below(400)-200*zoom, below(400)-200*zoom), random.IntN(5)}, {"stop", id},
		}[random.IntN(8)]...)
		if random.IntN(20) == 0 {
			say("remove", id%2)
			say("step", 1)
			add(id % 2)
		}
		say("step", 1+random.IntN(6))
	}
	return calls
}

// A change in these answers breaks stored replays, and games between clients of two releases.
const answersFile = "testdata/answers.txt"

func TestTheThreeLanguagesAgree(t *testing.T) {
	var p player
	if *update {
		var text strings.Builder
		for seed := range uint64(3) {
			for _, call := range script(seed, 80) {
				fmt.Fprintln(&text, strings.TrimSpace(call+" = "+p.play(call)))
			}
		}
		if err := os.WriteFile(answersFile, []byte(text.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	known, err := os.ReadFile(answersFile)
	if err != nil {
		t.Fatal(err)
	}
	var calls, answers []string
	for line := range strings.Lines(string(known)) {
		call, answer, _ := strings.Cut(line, " =")
		if got := p.play(call); got != strings.TrimSpace(answer) {
			t.Fatalf("Go answers %q with %s, and %s has%s", call, got, answersFile, answer)
		}
		calls, answers = append(calls, call), append(answers, strings.TrimSpace(answer))
	}
	for seed := range *seeds {
		for _, call := range script(3+seed, 150) {
			calls, answers = append(calls, call), append(answers, p.play(call))
		}
	}
	for name, command := range map[string]func() (*exec.Cmd, error){
		"TypeScript": func() (*exec.Cmd, error) { return nodejs.Command(t.Context(), t.TempDir(), "test/geometry.ts") },
		"CSharp":     func() (*exec.Cmd, error) { return mono.Command(t.Context(), []string{"sync/walls/testdata/Player.cs"}) },
	} {
		t.Run(name, func(t *testing.T) {
			cmd, err := command()
			if err != nil {
				t.Fatal(err)
			}
			cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(calls, "\n")), t.Output()
			out, err := cmd.Output()
			got := strings.Split(string(out), "\n")
			for i, want := range answers {
				if i == len(got)-1 || got[i] != want {
					t.Fatalf("call %d, %s: %v\n got %s\nwant %s", i+1, calls[i], err, got[i], want)
				}
			}
		})
	}
}
