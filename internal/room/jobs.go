package room

import (
	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/passage"
)

// Job is work for another goroutine, which package jobs does: a Question, or else the rules' own Work.
type Job struct {
	Question *passage.Question
	Work     game.Work
}

// Answer is what came of a Job: Then for Work, and Err or else the Decision for a Question.
type Answer struct {
	Then func()
	Err  error
	passage.Decision
}

func jobsOf(questions []*passage.Question, work []game.Work) (jobs []Job) {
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
	if job.Question != nil {
		r.passage.Decide(job.Question, answer.Decision, answer.Err)
	} else {
		r.rules.Work.Answer(answer.Then)
	}
	r.save()
}
