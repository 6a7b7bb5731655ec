package workertest

import "testing"

func dockerHost() string { return "unix://" + built("docker", "docker.sock") }

func needDocker(t testing.TB) { t.Skip("needs a Docker daemon") }
