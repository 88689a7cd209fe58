"""Synthetic files, laid out as promptfoo 0.120, DeepEval 4 and MLflow 3 write them."""

import csv
import io
import json

import pandas as pd

ERROR = None
PROMPTS = ("Answer: {{question}}", "steps.txt: Think, and then answer: {{question}}")


def promptfoo_results(passes, repeats=1, **response):
    """`passes` are by (provider, number of the prompt): for each test 1, 0 or `ERROR`."""
    results = []
    for column, ((provider, prompt), marks) in enumerate(passes.items()):
        for index in range(len(marks) * repeats):
            mark, given = marks[index // repeats], {"question": f"What is {index // repeats} + 1?"}
            usage = {"prompt": 1000, "completion": 100, "total": 1100}
            answered = {"output": "2", "cost": 0.5 + column, "tokenUsage": usage, **response}
            results.append(
                {
                    "provider": {"id": f"mock:{provider}", "label": provider},
                    "prompt": {"raw": given["question"], "label": PROMPTS[prompt]},
                    "vars": given,
                    "response": {"error": "Timeout"} if mark is ERROR else answered,
                    "error": {ERROR: "Timeout", 0: "Expected another output", 1: None}[mark],
                    "success": bool(mark),
                    "failureReason": {ERROR: 2, 0: 1, 1: 0}[mark],
                    "score": 0 if mark is ERROR else 0.5 + mark / 2,
                    "namedScores": {} if mark is ERROR else {"exact": mark},
                    "latencyMs": 250,
                    "promptIdx": column,
                    "testIdx": index,
                    "testCase": {"vars": given, "assert": [{"type": "equals", "value": "2"}]},
                    "tokenUsage": {"prompt": 9000, "completion": 900, "total": 9900},
                }
            )
    return results


def save_promptfoo(project, name, results):
    """As JSON, JSON Lines or CSV, by the name's end. A CSV file named old has the older layout."""
    if name.endswith(".json"):
        summary = {"version": 3, "timestamp": "2026-01-02", "prompts": [{"id": "p"}]}
        document = {"evalId": "e", "results": summary | {"results": results[::-1]}, "config": {}}
        return project.write(name, json.dumps(document, indent=2))
    if name.endswith(".jsonl"):
        return project.write(name, "\n".join(map(json.dumps, results[::-1])))
    headings, rows = {}, {}
    for result in results:
        heading = [f"[{result['provider']['label']}] {result['prompt']['label']}"]
        status, named = ("PASS", "FAIL", "ERROR")[result["failureReason"]], result["namedScores"]
        if name.startswith("old"):
            listed = "".join(f", {key}: {value:.2f}" for key, value in named.items())
            cells = [f"[{status}] ({result['score']:.2f}{listed})\n\n2"]
        else:
            heading += ["Status", "Score", "Named Scores", "Grader Reason", "Comment"]
            cells = ["2", status, f"{result['score']:.2f}", json.dumps(named), "", ""]
        headings[result["promptIdx"]] = heading
        rows.setdefault(result["testIdx"], [result["vars"]["question"]]).extend(cells)
    header = ["question", *(cell for heading in headings.values() for cell in heading)]
    writer = csv.writer(text := io.StringIO(), delimiter=";" if "excel" in name else ",")
    writer.writerows([header, *rows.values()])
    return project.write(name, text.getvalue().encode("utf-8-sig"))


def deepeval_run(passes, model=None, start=0):
    """A test run in which a test that fails is toxic, and an `ERROR` is that of the grader."""
    cases = [
        {
            "name": f"test_case_{at}",
            "input": f"What is {at} + 1?",
            "actualOutput": "2",
            "tokenCost": 0.25,
            "completionTime": 2.0,
            "inputTokenCount": 1000,
            "outputTokenCount": 100,
            "success": bool(mark),
            "metricsData": [
                {"name": "Toxicity", "threshold": 0.5, "success": bool(mark), "inputTokenCount": 9}
                | ({"error": "Timeout"} if mark is ERROR else {"score": 0.75 * (1 - mark)})
            ],
            "runDuration": 30.0,
            "evaluationCost": 7.0,
        }
        for at, mark in enumerate(passes, start)
    ]
    totals = [{"metric": "Toxicity", "scores": [], "passes": 0, "fails": 0, "errors": 0}]
    run = {"testCases": cases, "conversationalTestCases": [], "metricsScores": totals}
    return run | ({"hyperparameters": {"model": model}} if model else {})


def mlflow_table(passes):
    """The text of eval_results_table.json."""
    columns = ["inputs", "task", "outputs", "latency", "token_count", "correct/v1/score"]
    rows = [[f"What is {at} + 1?", f"t{at}", "2", 1.5, 3, mark] for at, mark in enumerate(passes)]
    return json.dumps({"columns": columns, "data": rows})


def mlflow_frame(passes, run):
    """The result_df of mlflow.genai.evaluate."""
    usage = {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100}
    usage["cache_read_input_tokens"] = 400
    return pd.DataFrame(
        {
            "trace_id": f"tr-{run}{at}",
            "correct/value": {ERROR: None, 0: "no", 1: "yes"}[mark],
            "correct/error_message": "Timeout" if mark is ERROR else None,
            "expected_response/value": "2",
            "state": "OK",
            "execution_duration": 1500,
            "request": {"question": f"What is {at} + 1?"},
            "response": "2",
            "trace_metadata": {"mlflow.trace.tokenUsage": json.dumps(usage)},
        }
        for at, mark in enumerate(passes)
    )
