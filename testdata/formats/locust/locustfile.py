from locust import HttpUser, constant, task


class User(HttpUser):
    wait_time = constant(0.1)

    @task
    def visit(self):
        self.client.get("/compile")
        self.client.get("/broken")
