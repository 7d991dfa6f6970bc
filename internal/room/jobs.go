package room

import (
	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/effects"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/passage"
)

// Job is work for another goroutine, which package jobs does: a Question, a Fetch, or else the rules' own Work.
type Job struct {
	Question *passage.Question
	Fetch    *effects.Fetch
	Work     game.Work
}

// Answer is what came of a Job: Then for Work, and Err or else the Decision for a Question, or the Mail for a Fetch.
type Answer struct {
	Then func()
	Err  error
	Mail []journal.Letter
	passage.Decision
}

func jobsOf(questions []*passage.Question, fetch *effects.Fetch, work []game.Work) (jobs []Job) {
	if fetch != nil {
		jobs = append(jobs, Job{Fetch: fetch})
	}
	for _, q := range questions {
		jobs = append(jobs, Job{Question: q})
	}
	for _, w := range work {
		jobs = append(jobs, Job{Work: w})
	}
	return jobs
}

// Resolve takes the answer to a Job.
func (r *Room) Resolve(job Job, answer Answer) {
	switch {
	case job.Question != nil:
		r.passage.Decide(job.Question, answer.Decision, answer.Err)
	case job.Fetch != nil:
		r.effects.Receive(job.Fetch, answer.Mail, answer.Err, r.now)
	default:
		r.rules.Work.Answer(answer.Then)
	}
	r.save()
}
