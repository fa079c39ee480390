import { Check, Play, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { api, type Schemas } from "@/api/client";
import { plural } from "@/lib/format";
import { useUrlQuery } from "@/lib/urls";
import { Badge, Button, Card, Dialog, ErrorNotice, Page, Prose, Query, Table, Tabs, type Column } from "@/ui";
import { ListCard } from "@/views/parts";
import { Boundaries } from "./Boundaries";
import { SensorReport, summaryOf } from "./SensorReport";

type Sensor = Schemas["SensorState"];
type Report = Schemas["ShownSensorReport"];

const TABS = [
  { id: "sensors", label: "Sensors" },
  { id: "boundaries", label: "Boundaries" },
] as const;

const IDLE: Column<Sensor>[] = [
  { header: "Sensor", width: "12rem", cell: (sensor) => sensor.id },
  {
    header: "Applies to",
    cell: (sensor) => (
      <span className="muted">
        <Prose text={sensor.appliesTo} />
      </span>
    ),
  },
];

export default function SensorsView() {
  const [query, update] = useUrlQuery();
  const tab = query.get("tab") === "boundaries" ? "boundaries" : "sensors";
  const sensors = api.useQuery("get", "/api/sensors");
  const [reports, setReports] = useState<Record<string, Report>>({});
  const [asking, setAsking] = useState<Sensor[]>();
  const scan = api.useMutation("post", "/api/sensors/run", {
    onSuccess: (found) => setReports((before) => ({ ...before, ...Object.fromEntries(found.map((r) => [r.id, r])) })),
  });
  const usable = sensors.data?.filter((sensor) => sensor.available) ?? [];

  function start(chosen: Sensor[]) {
    setAsking(undefined);
    scan.mutate({ body: { ids: chosen.map((sensor) => sensor.id) } });
  }
  const ask = (chosen: Sensor[]) => (chosen.some((sensor) => sensor.usesNetwork) ? setAsking(chosen) : start(chosen));

  const columns: Column<Sensor>[] = [
    {
      header: "Sensor",
      width: "12rem",
      cell: ({ id, kinds, usesNetwork }) => (
        <>
          <strong>{id}</strong>
          <div className="muted small">{[...kinds, ...(usesNetwork ? ["uses the network"] : [])].join(", ")}</div>
        </>
      ),
    },
    {
      header: "Availability",
      width: "9rem",
      cell: (sensor) => <Availability sensor={sensor} report={reports[sensor.id]} />,
    },
    { header: "Result", cell: (sensor) => <Result sensor={sensor} report={reports[sensor.id]} /> },
    {
      header: "Applies to",
      numeric: true,
      cell: (sensor) => <span title={sensor.appliesTo}>{plural(sensor.files, "file")}</span>,
    },
    {
      header: "Action",
      hideHeader: true,
      numeric: true,
      width: "6rem",
      cell: (sensor) => (
        <Button
          small
          icon={Play}
          aria-label={`Run ${sensor.id}`}
          disabled={!sensor.available || scan.isPending}
          busy={scan.isPending && scan.variables.body.ids?.includes(sensor.id)}
          onClick={() => ask([sensor])}
        >
          Run
        </Button>
      ),
    },
  ];
  const actions = tab === "sensors" && (
    <>
      <Button busy={sensors.isFetching} onClick={() => void sensors.refetch()}>
        Check again
      </Button>
      <Button variant="primary" icon={Play} disabled={!usable.length} busy={scan.isPending} onClick={() => ask(usable)}>
        Run all available
      </Button>
    </>
  );
  const concerned = (sensor: Sensor) => sensor.applies || (sensor.enabled && sensor.unavailableReason != null);

  return (
    <Page title="Sensors" note="Deterministic tools. One that is unavailable has checked nothing." actions={actions}>
      <div>
        <Tabs label="Sensors" tabs={TABS} value={tab} onChange={(id) => update({ tab: id === "sensors" ? null : id })}>
          {tab === "boundaries" ? (
            <Boundaries />
          ) : (
            <Query of={sensors}>
              {(all) => (
                <div className="stack">
                  <ErrorNotice error={scan.error} />
                  <Card title="For this repository" flush>
                    <Table label="Sensors" columns={columns} rows={all.filter(concerned)} rowKey={({ id }) => id} />
                  </Card>
                  {Object.values(reports).map((report) => (
                    <SensorReport key={report.id} report={report} />
                  ))}
                  <ListCard title="Nothing to check here" columns={IDLE} rows={all.filter((one) => !concerned(one))} />
                </div>
              )}
            </Query>
          )}
        </Tabs>
      </div>
      {asking && <Consent sensors={asking} onAgree={() => start(asking)} onClose={() => setAsking(undefined)} />}
    </Page>
  );
}

function Availability({ sensor, report }: { sensor: Sensor; report?: Report }) {
  return (report ?? sensor).available ? (
    <Badge>
      <Check aria-hidden /> available
    </Badge>
  ) : (
    <Badge tone="warning">
      <TriangleAlert aria-hidden /> {report?.completeness ?? "unavailable"}
    </Badge>
  );
}

function Result({ sensor, report }: { sensor: Sensor; report?: Report }) {
  const { unavailableReason, fix } = report ?? sensor;
  return (
    <div className="wrap" aria-live="polite">
      {report && report.completeness !== "unavailable" && <div>{summaryOf(report)}</div>}
      {!report && sensor.available && <span className="muted">Not run from this page yet.</span>}
      <Prose text={unavailableReason ?? ""} />
      <div className="muted">
        <Prose text={fix ?? ""} />
      </div>
    </div>
  );
}

function Consent({ sensors, onAgree, onClose }: { sensors: Sensor[]; onAgree: () => void; onClose: () => void }) {
  const footer = (
    <>
      <Button onClick={onClose}>Close</Button>
      <Button variant="primary" icon={Play} onClick={onAgree}>
        Run
      </Button>
    </>
  );
  return (
    <Dialog title="Use the network?" onClose={onClose} footer={footer}>
      The names and versions of your dependencies go to an advisory service, through{" "}
      {sensors.flatMap((sensor) => (sensor.usesNetwork ? sensor.id : [])).join(", ")}.
    </Dialog>
  );
}
