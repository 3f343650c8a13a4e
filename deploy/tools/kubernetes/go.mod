module github.com/benchtail/benchtail/deploy/tools/kubernetes

go 1.26.8

require github.com/prometheus-operator/prometheus-operator v0.94.2
