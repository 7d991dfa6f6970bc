module github.com/douki/douki/tools/dev

go 1.26.5
