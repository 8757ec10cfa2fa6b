--
-- PostgreSQL database dump
--



SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: alembic_version; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);


--
-- Name: alert_channels; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.alert_channels (
    id integer NOT NULL,
    name text NOT NULL,
    service text NOT NULL,
    url text NOT NULL,
    from_settings boolean NOT NULL,
    site text,
    connection_id integer,
    severity character varying(32) NOT NULL,
    sent_at bigint,
    failures integer NOT NULL,
    failing_since bigint,
    error text,
    retry_at bigint
);


--
-- Name: alert_channels_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.alert_channels_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: alert_channels_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.alert_channels_id_seq OWNED BY public.alert_channels.id;


--
-- Name: alert_notices; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.alert_notices (
    id integer NOT NULL,
    channel_id integer NOT NULL,
    alert_id integer,
    tone character varying(32) NOT NULL,
    title text NOT NULL,
    body text NOT NULL,
    created_at bigint NOT NULL,
    tries integer NOT NULL,
    sent_at bigint
);


--
-- Name: alert_notices_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.alert_notices_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: alert_notices_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.alert_notices_id_seq OWNED BY public.alert_notices.id;


--
-- Name: alert_rules; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.alert_rules (
    rule character varying(32) NOT NULL,
    enabled boolean NOT NULL,
    severity character varying(32) NOT NULL,
    thresholds json NOT NULL
);


--
-- Name: alert_steps; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.alert_steps (
    id integer NOT NULL,
    alert_id integer NOT NULL,
    at bigint NOT NULL,
    text text NOT NULL
);


--
-- Name: alert_steps_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.alert_steps_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: alert_steps_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.alert_steps_id_seq OWNED BY public.alert_steps.id;


--
-- Name: alert_watches; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.alert_watches (
    connection_id integer NOT NULL,
    checked_at bigint,
    imported boolean NOT NULL,
    complete_at bigint,
    last_entry_id integer NOT NULL,
    suspicions json NOT NULL
);


--
-- Name: alerts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.alerts (
    id integer NOT NULL,
    connection_id integer NOT NULL,
    rule character varying(32) NOT NULL,
    subject text NOT NULL,
    severity character varying(32) NOT NULL,
    title text NOT NULL,
    detail text NOT NULL,
    outlook text NOT NULL,
    advice text NOT NULL,
    path text NOT NULL,
    since bigint NOT NULL,
    deadline bigint,
    memory json NOT NULL,
    opened_at bigint NOT NULL,
    relapses integer NOT NULL,
    told_at bigint NOT NULL,
    news text,
    news_told_at bigint,
    repeats boolean NOT NULL,
    acknowledged_by text,
    muted_until bigint,
    cleared_at bigint,
    resolution text,
    resolved_at bigint,
    recovered boolean NOT NULL
);


--
-- Name: alerts_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.alerts_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: alerts_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.alerts_id_seq OWNED BY public.alerts.id;


--
-- Name: api_tokens; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.api_tokens (
    id integer NOT NULL,
    name text NOT NULL,
    role character varying(32) NOT NULL,
    fingerprint text NOT NULL,
    created_by text NOT NULL,
    created_at bigint NOT NULL,
    used_at bigint
);


--
-- Name: api_tokens_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.api_tokens_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: api_tokens_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.api_tokens_id_seq OWNED BY public.api_tokens.id;


--
-- Name: attempts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.attempts (
    delivery_id integer NOT NULL,
    number integer NOT NULL,
    at bigint NOT NULL,
    error_id bigint
);


--
-- Name: audit_entries; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.audit_entries (
    id integer NOT NULL,
    at bigint NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    target text NOT NULL,
    outcome character varying(32) NOT NULL,
    detail text NOT NULL,
    connection_id integer
);


--
-- Name: audit_entries_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.audit_entries_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: audit_entries_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.audit_entries_id_seq OWNED BY public.audit_entries.id;


--
-- Name: budgets; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.budgets (
    connection_id integer NOT NULL,
    next_slot double precision NOT NULL,
    paused_until double precision NOT NULL
);


--
-- Name: call_counts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.call_counts (
    connection_id integer NOT NULL,
    outcome character varying(32) NOT NULL,
    count bigint NOT NULL
);


--
-- Name: captures; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.captures (
    id integer NOT NULL,
    connection_id integer NOT NULL,
    endpoint_id integer,
    token text NOT NULL,
    url text NOT NULL,
    started_by text NOT NULL,
    started_at bigint NOT NULL,
    stopped_at bigint,
    tries integer NOT NULL,
    call_id integer,
    secret_call_id integer,
    secret text,
    old_secret text,
    old_secret_until bigint,
    refused bigint NOT NULL,
    last_refused_at bigint,
    last_refusal text
);


--
-- Name: captures_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.captures_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: captures_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.captures_id_seq OWNED BY public.captures.id;


--
-- Name: chain_tallies; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.chain_tallies (
    endpoint_id integer NOT NULL,
    state character varying(32) NOT NULL,
    cause text NOT NULL,
    event_type text NOT NULL,
    count integer NOT NULL
);


--
-- Name: chains; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.chains (
    id integer NOT NULL,
    connection_id integer NOT NULL,
    endpoint_id integer NOT NULL,
    provider_id text NOT NULL,
    event_type text NOT NULL,
    state character varying(32) NOT NULL,
    occurred_at bigint NOT NULL,
    head_id integer,
    latest_id integer NOT NULL,
    error_id bigint,
    cause text NOT NULL,
    failed_at bigint,
    root_missing boolean NOT NULL,
    redeliveries integer NOT NULL,
    timed_out boolean NOT NULL,
    dismissal_id integer
);


--
-- Name: chains_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.chains_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: chains_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.chains_id_seq OWNED BY public.chains.id;


--
-- Name: connections; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.connections (
    id integer NOT NULL,
    name text NOT NULL,
    provider text NOT NULL,
    base_url text NOT NULL,
    account text NOT NULL,
    username text NOT NULL,
    password text,
    watch_only boolean NOT NULL,
    from_settings boolean NOT NULL,
    restored boolean DEFAULT false NOT NULL,
    access_token text,
    refresh_token text,
    token_expires_at bigint,
    refusal text
);


--
-- Name: connections_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.connections_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: connections_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.connections_id_seq OWNED BY public.connections.id;


--
-- Name: cutovers; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.cutovers (
    id integer NOT NULL,
    connection_id integer NOT NULL,
    endpoint_id integer,
    url text NOT NULL,
    reason character varying(32) NOT NULL,
    started_by text NOT NULL,
    started_at bigint NOT NULL,
    checks json NOT NULL,
    tries integer NOT NULL,
    last_try_id integer,
    earlier_call_id integer,
    secret_call_id integer,
    secret text,
    secret_expires_at bigint,
    rotated_at bigint,
    provider_rotated_at bigint,
    stored_at bigint,
    closed_at bigint,
    closed_by text,
    ending character varying(32)
);


--
-- Name: cutovers_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.cutovers_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: cutovers_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.cutovers_id_seq OWNED BY public.cutovers.id;


--
-- Name: deliveries; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.deliveries (
    id integer NOT NULL,
    connection_id integer NOT NULL,
    endpoint_id integer NOT NULL,
    provider_id text NOT NULL,
    event_type text NOT NULL,
    status character varying(32) NOT NULL,
    attempt_count integer NOT NULL,
    max_attempts integer NOT NULL,
    created_at bigint NOT NULL,
    last_attempt_at bigint,
    next_attempt_at bigint,
    failed_at bigint,
    error_id bigint,
    redelivered_from text,
    root_id text,
    digest bigint NOT NULL,
    gone boolean NOT NULL
);


--
-- Name: deliveries_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.deliveries_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: deliveries_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.deliveries_id_seq OWNED BY public.deliveries.id;


--
-- Name: dismissals; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.dismissals (
    id integer NOT NULL,
    actor text NOT NULL,
    reason text NOT NULL,
    at bigint NOT NULL
);


--
-- Name: dismissals_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.dismissals_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: dismissals_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.dismissals_id_seq OWNED BY public.dismissals.id;


--
-- Name: endpoints; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.endpoints (
    id integer NOT NULL,
    connection_id integer NOT NULL,
    provider_id text NOT NULL,
    url text NOT NULL,
    status character varying(32) NOT NULL,
    event_types json,
    created_at bigint NOT NULL,
    first_seen_at bigint NOT NULL,
    is_capture boolean NOT NULL,
    secret_set_at bigint,
    last_success_at bigint,
    counted_until bigint,
    seen_active_at bigint
);


--
-- Name: endpoints_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.endpoints_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: endpoints_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.endpoints_id_seq OWNED BY public.endpoints.id;


--
-- Name: errors; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.errors (
    id bigint NOT NULL,
    text text NOT NULL,
    folded text NOT NULL,
    cause text NOT NULL
);


--
-- Name: event_keys; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.event_keys (
    value text NOT NULL,
    event_id integer NOT NULL,
    links boolean NOT NULL
);


--
-- Name: events; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.events (
    id integer NOT NULL,
    connection_id integer NOT NULL,
    capture_id integer NOT NULL,
    provider_id text NOT NULL,
    digest text NOT NULL,
    standing character varying(32) NOT NULL,
    origin_id text NOT NULL,
    event_type text NOT NULL,
    occurred_at bigint NOT NULL,
    occurred_here_at bigint NOT NULL,
    received_at bigint NOT NULL,
    correlation_id text,
    body bytea NOT NULL
);


--
-- Name: events_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.events_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: events_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.events_id_seq OWNED BY public.events.id;


--
-- Name: heartbeats; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.heartbeats (
    id integer NOT NULL,
    url text NOT NULL,
    host text NOT NULL,
    due_at bigint NOT NULL,
    pinged_at bigint,
    error text
);


--
-- Name: installation; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.installation (
    id integer NOT NULL,
    key_check text NOT NULL,
    place text NOT NULL
);


--
-- Name: job_items; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.job_items (
    job_id integer NOT NULL,
    target_id integer NOT NULL,
    endpoint_id integer NOT NULL,
    event_type text NOT NULL,
    occurred_at bigint NOT NULL,
    tried_before boolean NOT NULL,
    timed_out boolean NOT NULL,
    stage character varying(32) NOT NULL,
    canary boolean NOT NULL,
    note text,
    operation_id integer
);


--
-- Name: job_lanes; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.job_lanes (
    job_id integer NOT NULL,
    endpoint_id integer NOT NULL,
    cleared boolean NOT NULL,
    recent text NOT NULL
);


--
-- Name: job_omissions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.job_omissions (
    id integer NOT NULL,
    job_id integer NOT NULL,
    subject text NOT NULL,
    reason text NOT NULL
);


--
-- Name: job_omissions_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.job_omissions_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: job_omissions_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.job_omissions_id_seq OWNED BY public.job_omissions.id;


--
-- Name: jobs; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.jobs (
    id integer NOT NULL,
    connection_id integer NOT NULL,
    purpose character varying(32) NOT NULL,
    state character varying(32) NOT NULL,
    scope text NOT NULL,
    total integer NOT NULL,
    actor text NOT NULL,
    per_second double precision NOT NULL,
    braking boolean NOT NULL,
    halt character varying(32),
    note text,
    created_at bigint NOT NULL,
    started_at bigint,
    resumes integer NOT NULL,
    finished_at bigint,
    dismissal_id integer
);


--
-- Name: jobs_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.jobs_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: jobs_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.jobs_id_seq OWNED BY public.jobs.id;


--
-- Name: leases; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.leases (
    name text NOT NULL,
    holder text NOT NULL,
    expires_at bigint NOT NULL
);


--
-- Name: operations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.operations (
    id integer NOT NULL,
    connection_id integer NOT NULL,
    kind character varying(32) NOT NULL,
    target text NOT NULL,
    slot text NOT NULL,
    holds boolean NOT NULL,
    state character varying(32) NOT NULL,
    actor text NOT NULL,
    created_at bigint NOT NULL,
    claimed_at bigint,
    finished_at bigint,
    result text,
    error text
);


--
-- Name: operations_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.operations_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: operations_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.operations_id_seq OWNED BY public.operations.id;


--
-- Name: password_links; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.password_links (
    fingerprint text NOT NULL,
    user_id integer,
    expires_at bigint NOT NULL
);


--
-- Name: password_tries; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.password_tries (
    id integer NOT NULL,
    email text NOT NULL,
    address text NOT NULL,
    at bigint NOT NULL
);


--
-- Name: password_tries_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.password_tries_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: password_tries_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.password_tries_id_seq OWNED BY public.password_tries.id;


--
-- Name: sessions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sessions (
    fingerprint text NOT NULL,
    user_id integer NOT NULL,
    expires_at bigint NOT NULL
);


--
-- Name: suspensions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.suspensions (
    id integer NOT NULL,
    endpoint_id integer NOT NULL,
    began_after bigint,
    began_by bigint NOT NULL,
    last_seen_at bigint NOT NULL,
    ended_by bigint
);


--
-- Name: suspensions_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.suspensions_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: suspensions_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.suspensions_id_seq OWNED BY public.suspensions.id;


--
-- Name: sync_passes; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sync_passes (
    id bigint NOT NULL,
    track_id integer NOT NULL,
    started_at bigint NOT NULL,
    seconds double precision NOT NULL,
    requests integer NOT NULL,
    bytes bigint NOT NULL,
    rows integer NOT NULL,
    written integer NOT NULL,
    unreadable integer NOT NULL,
    error text
);


--
-- Name: sync_passes_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.sync_passes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: sync_passes_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.sync_passes_id_seq OWNED BY public.sync_passes.id;


--
-- Name: sync_tracks; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sync_tracks (
    id integer NOT NULL,
    connection_id integer NOT NULL,
    endpoint_id integer,
    kind character varying(32) NOT NULL,
    created_at bigint NOT NULL,
    due_at bigint NOT NULL,
    requested boolean NOT NULL,
    running_since bigint,
    completed_at bigint,
    "interval" double precision NOT NULL,
    error text,
    unreadable integer NOT NULL,
    unreadable_example text
);


--
-- Name: sync_tracks_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.sync_tracks_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: sync_tracks_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.sync_tracks_id_seq OWNED BY public.sync_tracks.id;


--
-- Name: tallies; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.tallies (
    grain character varying(32) NOT NULL,
    endpoint_id integer NOT NULL,
    hour integer NOT NULL,
    event_type text NOT NULL,
    status character varying(32) NOT NULL,
    count integer NOT NULL
);


--
-- Name: users; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.users (
    id integer NOT NULL,
    email text NOT NULL,
    role character varying(32) NOT NULL,
    password_hash text,
    created_at bigint NOT NULL
);


--
-- Name: users_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.users_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: users_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.users_id_seq OWNED BY public.users.id;


--
-- Name: alert_channels id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.alert_channels ALTER COLUMN id SET DEFAULT nextval('public.alert_channels_id_seq'::regclass);


--
-- Name: alert_notices id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.alert_notices ALTER COLUMN id SET DEFAULT nextval('public.alert_notices_id_seq'::regclass);


--
-- Name: alert_steps id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.alert_steps ALTER COLUMN id SET DEFAULT nextval('public.alert_steps_id_seq'::regclass);


--
-- Name: alerts id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.alerts ALTER COLUMN id SET DEFAULT nextval('public.alerts_id_seq'::regclass);


--
-- Name: api_tokens id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.api_tokens ALTER COLUMN id SET DEFAULT nextval('public.api_tokens_id_seq'::regclass);


--
-- Name: audit_entries id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.audit_entries ALTER COLUMN id SET DEFAULT nextval('public.audit_entries_id_seq'::regclass);


--
-- Name: captures id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.captures ALTER COLUMN id SET DEFAULT nextval('public.captures_id_seq'::regclass);


--
-- Name: chains id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chains ALTER COLUMN id SET DEFAULT nextval('public.chains_id_seq'::regclass);


--
-- Name: connections id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.connections ALTER COLUMN id SET DEFAULT nextval('public.connections_id_seq'::regclass);


--
-- Name: cutovers id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.cutovers ALTER COLUMN id SET DEFAULT nextval('public.cutovers_id_seq'::regclass);


--
-- Name: deliveries id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.deliveries ALTER COLUMN id SET DEFAULT nextval('public.deliveries_id_seq'::regclass);


--
-- Name: dismissals id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.dismissals ALTER COLUMN id SET DEFAULT nextval('public.dismissals_id_seq'::regclass);


--
-- Name: endpoints id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.endpoints ALTER COLUMN id SET DEFAULT nextval('public.endpoints_id_seq'::regclass);


--
-- Name: events id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.events ALTER COLUMN id SET DEFAULT nextval('public.events_id_seq'::regclass);


--
-- Name: job_omissions id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.job_omissions ALTER COLUMN id SET DEFAULT nextval('public.job_omissions_id_seq'::regclass);


--
-- Name: jobs id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.jobs ALTER COLUMN id SET DEFAULT nextval('public.jobs_id_seq'::regclass);


--
-- Name: operations id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.operations ALTER COLUMN id SET DEFAULT nextval('public.operations_id_seq'::regclass);


--
-- Name: password_tries id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.password_tries ALTER COLUMN id SET DEFAULT nextval('public.password_tries_id_seq'::regclass);


--
-- Name: suspensions id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.suspensions ALTER COLUMN id SET DEFAULT nextval('public.suspensions_id_seq'::regclass);


--
-- Name: sync_passes id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sync_passes ALTER COLUMN id SET DEFAULT nextval('public.sync_passes_id_seq'::regclass);


--
-- Name: sync_tracks id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sync_tracks ALTER COLUMN id SET DEFAULT nextval('public.sync_tracks_id_seq'::regclass);


--
-- Name: users id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.users ALTER COLUMN id SET DEFAULT nextval('public.users_id_seq'::regclass);


--
-- Data for Name: alembic_version; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.alembic_version (version_num) FROM stdin;
0001
\.


--
-- Data for Name: alert_channels; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.alert_channels (id, name, service, url, from_settings, site, connection_id, severity, sent_at, failures, failing_since, error, retry_at) FROM stdin;
1	On call	JSON	gAAAAABrNfS7U5AcGAfJuRtBG6iAzxmda_GHYAHxRR-PnhH_r75fRJa9YVjBOtrN6Hwg_1uLvgrMc8paCPWQom54NG5AFGGk5Z2dhn-rS734c9Rs2fLetUYvR07Zv6fBKcGa0IME-6gw	f	https://old.example.com	\N	info	1796116161000000	3	1796116231000000	The service answered HTTP 500.	1796116391000000
2	On call	JSON	gAAAAABrNfS7W_wcuFuSEBfiDncelx5yvo0_3ooQLjz2LRNDlQNXKiJFgzL4j_5nu73afR0lIqDGjRa00fl3QBTm2xyooXPfeMACNKhjPH1tRm54CRDlyAU85VuybCP1kQXtaz7-gnwz	f	\N	1	critical	1796116160000000	3	1796116231000000	The service answered HTTP 500.	1796116391000000
\.


--
-- Data for Name: alert_notices; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.alert_notices (id, channel_id, alert_id, tone, title, body, created_at, tries, sent_at) FROM stdin;
2	2	\N	critical	Critical: The first import found 3 alerts (Ishtaran)	Critical: ledger.example.com/hooks (66a0) was registered outside Hookwatch, since 2026-12-01 09:00 UTC. A new endpoint receives every payment event.\nCritical: ledger.example.com/hooks (66a0) is failing, since 2026-12-01 04:00 UTC. Cause: HTTP 503 Service Unavailable. Its retries have run out, and nothing has succeeded since.\nCritical: 10 dead letters owed at ledger.example.com/hooks (66a0), since 2026-12-01 04:00 UTC. Ishtaran has given up on them. Latest cause: HTTP 503 Service Unavailable.\nWhat to do about each: http://127.0.0.1:8000/alerts?connection=Ishtaran	1796115610000000	1	1796115610000000
1	1	\N	critical	Critical: The first import found 3 alerts (Ishtaran)	Critical: ledger.example.com/hooks (66a0) was registered outside Hookwatch, since 2026-12-01 09:00 UTC. A new endpoint receives every payment event.\nCritical: ledger.example.com/hooks (66a0) is failing, since 2026-12-01 04:00 UTC. Cause: HTTP 503 Service Unavailable. Its retries have run out, and nothing has succeeded since.\nCritical: 10 dead letters owed at ledger.example.com/hooks (66a0), since 2026-12-01 04:00 UTC. Ishtaran has given up on them. Latest cause: HTTP 503 Service Unavailable.\nWhat to do about each: https://old.example.com/alerts?connection=Ishtaran	1796115610000000	1	1796115610000000
3	1	4	critical	Critical: held.example.com/hooks was registered outside Hookwatch (Ishtaran)	A new endpoint receives every payment event.\nSince 2026-12-01 09:02 UTC (10 s).\nWhat to do: If nobody knows it, take it out of use and change the provider’s credentials. If it was meant, acknowledge this alert to close it.\nSee it: https://old.example.com/endpoints/5b569643-d037-4dff-ac24-0d4969d495dd?connection=Ishtaran\nAcknowledge or mute: https://old.example.com/alerts/4	1796115740000000	1	1796115740000000
4	2	4	critical	Critical: held.example.com/hooks was registered outside Hookwatch (Ishtaran)	A new endpoint receives every payment event.\nSince 2026-12-01 09:02 UTC (10 s).\nWhat to do: If nobody knows it, take it out of use and change the provider’s credentials. If it was meant, acknowledge this alert to close it.\nSee it: http://127.0.0.1:8000/endpoints/5b569643-d037-4dff-ac24-0d4969d495dd?connection=Ishtaran\nAcknowledge or mute: http://127.0.0.1:8000/alerts/4	1796115740000000	1	1796115740000000
10	1	6	closed	Closed: retired.example.com/hooks was registered outside Hookwatch (Ishtaran)	The endpoint was deactivated.\nIt began at 2026-12-01 09:02 UTC, and lasted 20 s.\nSee it: https://old.example.com/alerts/6	1796115750000000	1	1796115750000000
5	1	5	critical	Critical: lost.example.com/hooks was registered outside Hookwatch (Ishtaran)	A new endpoint receives every payment event.\nSince 2026-12-01 09:02 UTC (10 s).\nWhat to do: If nobody knows it, take it out of use and change the provider’s credentials. If it was meant, acknowledge this alert to close it.\nSee it: https://old.example.com/endpoints/07295e42-9990-4c04-a549-1bc354c56c9a?connection=Ishtaran\nAcknowledge or mute: https://old.example.com/alerts/5	1796115740000000	1	1796115740000000
6	2	5	critical	Critical: lost.example.com/hooks was registered outside Hookwatch (Ishtaran)	A new endpoint receives every payment event.\nSince 2026-12-01 09:02 UTC (10 s).\nWhat to do: If nobody knows it, take it out of use and change the provider’s credentials. If it was meant, acknowledge this alert to close it.\nSee it: http://127.0.0.1:8000/endpoints/07295e42-9990-4c04-a549-1bc354c56c9a?connection=Ishtaran\nAcknowledge or mute: http://127.0.0.1:8000/alerts/5	1796115740000000	1	1796115740000000
7	1	6	critical	Critical: retired.example.com/hooks was registered outside Hookwatch (Ishtaran)	A new endpoint receives every payment event.\nSince 2026-12-01 09:02 UTC (10 s).\nWhat to do: If nobody knows it, take it out of use and change the provider’s credentials. If it was meant, acknowledge this alert to close it.\nSee it: https://old.example.com/endpoints/cc0e95ee-8d10-4ed3-ac66-7e971773308c?connection=Ishtaran\nAcknowledge or mute: https://old.example.com/alerts/6	1796115740000000	1	1796115740000000
8	2	6	critical	Critical: retired.example.com/hooks was registered outside Hookwatch (Ishtaran)	A new endpoint receives every payment event.\nSince 2026-12-01 09:02 UTC (10 s).\nWhat to do: If nobody knows it, take it out of use and change the provider’s credentials. If it was meant, acknowledge this alert to close it.\nSee it: http://127.0.0.1:8000/endpoints/cc0e95ee-8d10-4ed3-ac66-7e971773308c?connection=Ishtaran\nAcknowledge or mute: http://127.0.0.1:8000/alerts/6	1796115740000000	1	1796115740000000
9	1	7	critical	Critical: treasury.example.com/hooks/ari was registered outside Hookwatch (Conexão ARi)	A new endpoint receives 1 type of event.\nSince 2026-12-01 09:02 UTC (0 s).\nWhat to do: If nobody knows it, take it out of use and change the provider’s credentials. If it was meant, acknowledge this alert to close it.\nSee it: https://old.example.com/endpoints/wh_7467537a4b63e0efb62ac1fea5f09e63?connection=Conex%C3%A3o+ARi\nAcknowledge or mute: https://old.example.com/alerts/7	1796115740000000	1	1796115740000000
12	1	8	critical	Critical: treasury.example.com/hooks/ari is suspended (Conexão ARi)	ARi is throwing its events away.\nSince 2026-12-01 09:02 UTC (0 s).\nWhat to do: Mend the receiver, then reactivate the endpoint.\nSee it: https://old.example.com/endpoints/wh_7467537a4b63e0efb62ac1fea5f09e63?connection=Conex%C3%A3o+ARi\nAcknowledge or mute: https://old.example.com/alerts/8	1796115750000000	1	1796115750000000
18	1	8	resolved	Resolved: treasury.example.com/hooks/ari is suspended (Conexão ARi)	It is active again. Reconcile the events that were dropped.\nIt began at 2026-12-01 09:02 UTC, and lasted 6 min.\nSee it: https://old.example.com/alerts/8	1796116160000000	1	1796116160000000
19	1	12	critical	Critical: treasury.example.com/hooks/ari is suspended (Conexão ARi)	ARi is throwing its events away.\nSince 2026-12-01 09:09 UTC (0 s).\nWhat to do: Mend the receiver, then reactivate the endpoint.\nSee it: https://old.example.com/endpoints/wh_7467537a4b63e0efb62ac1fea5f09e63?connection=Conex%C3%A3o+ARi\nAcknowledge or mute: https://old.example.com/alerts/12	1796116161000000	1	1796116161000000
22	1	2	critical	Critical: ledger.example.com/hooks (66a0) is failing (Ishtaran)	It is back, and now stays open until it has been well for 1 h.\nCause: HTTP 502 Bad Gateway. 2 deliveries retrying. Next dead letter in 3 h 23 min to 5 h 6 min.\nSince 2026-12-01 04:00 UTC (5 h 10 min).\nWhat to do: The receiver is down, or its proxy cannot reach it.\nSee it: https://old.example.com/deliveries?connection=Ishtaran&endpoint=8d88348a-7eed-4d14-a06d-3fef701966a0&status=retrying\nAcknowledge or mute: https://old.example.com/alerts/2	1796116231000000	0	\N
23	2	2	critical	Critical: ledger.example.com/hooks (66a0) is failing (Ishtaran)	It is back, and now stays open until it has been well for 1 h.\nCause: HTTP 502 Bad Gateway. 2 deliveries retrying. Next dead letter in 3 h 23 min to 5 h 6 min.\nSince 2026-12-01 04:00 UTC (5 h 10 min).\nWhat to do: The receiver is down, or its proxy cannot reach it.\nSee it: http://127.0.0.1:8000/deliveries?connection=Ishtaran&endpoint=8d88348a-7eed-4d14-a06d-3fef701966a0&status=retrying\nAcknowledge or mute: http://127.0.0.1:8000/alerts/2	1796116231000000	0	\N
21	2	13	critical	Critical: shop.example.com/hooks is failing (Ishtaran)	Cause: HTTP 502 Bad Gateway. 3 deliveries retrying. First dead letter in 3 h 20 min to 4 h 57 min.\nSince 2026-12-01 09:01 UTC (9 min).\nWhat to do: The receiver is down, or its proxy cannot reach it.\nSee it: http://127.0.0.1:8000/deliveries?connection=Ishtaran&endpoint=025b413f-8a9a-421e-a648-a7dd06839eb9&status=retrying\nAcknowledge or mute: http://127.0.0.1:8000/alerts/13	1796116231000000	3	\N
20	1	13	critical	Critical: shop.example.com/hooks is failing (Ishtaran)	Cause: HTTP 502 Bad Gateway. 3 deliveries retrying. First dead letter in 3 h 20 min to 4 h 57 min.\nSince 2026-12-01 09:01 UTC (9 min).\nWhat to do: The receiver is down, or its proxy cannot reach it.\nSee it: https://old.example.com/deliveries?connection=Ishtaran&endpoint=025b413f-8a9a-421e-a648-a7dd06839eb9&status=retrying\nAcknowledge or mute: https://old.example.com/alerts/13	1796116231000000	3	\N
11	2	6	closed	Closed: retired.example.com/hooks was registered outside Hookwatch (Ishtaran)	The endpoint was deactivated.\nIt began at 2026-12-01 09:02 UTC, and lasted 20 s.\nSee it: http://127.0.0.1:8000/alerts/6	1796115750000000	1	1796115750000000
14	2	2	resolved	Resolved: ledger.example.com/hooks (66a0) is failing (Ishtaran)	Deliveries succeed again. Your app still lacks 6 dead letters and 1 delivery of unknown status.\nIt began at 2026-12-01 04:00 UTC, and lasted 5 h 2 min.\nSee it: http://127.0.0.1:8000/alerts/2	1796116160000000	1	1796116160000000
13	1	2	resolved	Resolved: ledger.example.com/hooks (66a0) is failing (Ishtaran)	Deliveries succeed again. Your app still lacks 6 dead letters and 1 delivery of unknown status.\nIt began at 2026-12-01 04:00 UTC, and lasted 5 h 2 min.\nSee it: https://old.example.com/alerts/2	1796116160000000	1	1796116160000000
15	1	9	warning	Warning: 1 event stuck at shop.example.com/hooks (Ishtaran)	It has failed 4 times. Cause: HTTP 401 Unauthorized. 1 delivery retrying. First dead letter in 3 h 18 min to 4 h 59 min.\nSince 2026-12-01 09:01 UTC (8 min).\nWhat to do: The receiver rejects the signature. Check its signing secret and its clock.\nSee it: https://old.example.com/deliveries?connection=Ishtaran&endpoint=025b413f-8a9a-421e-a648-a7dd06839eb9&status=retrying\nAcknowledge or mute: https://old.example.com/alerts/9	1796116160000000	1	1796116160000000
16	1	10	warning	Warning: 1 redelivery unconfirmed (Ishtaran)	The reply was lost, and no new delivery has been seen.\nSince 2026-12-01 09:02 UTC (7 min).\nWhat to do: Check whether your app got the event, then decide. Hookwatch will not send again by itself.\nSee it: https://old.example.com/dead-letters?connection=Ishtaran&state=unconfirmed\nAcknowledge or mute: https://old.example.com/alerts/10	1796116160000000	1	1796116160000000
17	1	11	warning	Warning: A call to rotate the secret of lost.example.com/hooks is unconfirmed (Ishtaran)	The reply was lost, so it may or may not have been carried out.\nSince 2026-12-01 09:02 UTC (7 min).\nWhat to do: Decide what to do. Hookwatch will not call again by itself.\nSee it: https://old.example.com/endpoints/07295e42-9990-4c04-a549-1bc354c56c9a?connection=Ishtaran\nAcknowledge or mute: https://old.example.com/alerts/11	1796116160000000	1	1796116160000000
24	1	1	closed	Closed: ledger.example.com/hooks (66a0) was registered outside Hookwatch (Ishtaran)	An operator confirmed that the change was meant.\nIt began at 2026-12-01 09:00 UTC, and lasted 12 min.\nSee it: https://old.example.com/alerts/1	1796116371000000	0	\N
25	2	1	closed	Closed: ledger.example.com/hooks (66a0) was registered outside Hookwatch (Ishtaran)	An operator confirmed that the change was meant.\nIt began at 2026-12-01 09:00 UTC, and lasted 12 min.\nSee it: http://127.0.0.1:8000/alerts/1	1796116371000000	0	\N
\.


--
-- Data for Name: alert_rules; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.alert_rules (rule, enabled, severity, thresholds) FROM stdin;
sync_down	t	critical	{"seconds": 121}
\.


--
-- Data for Name: alert_steps; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.alert_steps (id, alert_id, at, text) FROM stdin;
1	1	1796115610000000	Opened. A new endpoint receives every payment event.
2	2	1796115610000000	Opened. Cause: HTTP 503 Service Unavailable.
3	3	1796115610000000	Opened. Ishtaran has given up on them. Latest cause: HTTP 503 Service Unavailable.
4	2	1796115730000000	Recovering. Deliveries succeed again. Your app still lacks 6 dead letters and 1 delivery of unknown status.
5	4	1796115740000000	Opened. A new endpoint receives every payment event.
6	5	1796115740000000	Opened. A new endpoint receives every payment event.
7	6	1796115740000000	Opened. A new endpoint receives every payment event.
8	7	1796115740000000	Opened. A new endpoint receives 1 type of event.
9	6	1796115750000000	Closed. The endpoint was deactivated.
10	8	1796115750000000	Opened. ARi is throwing its events away.
11	2	1796116160000000	Resolved. Deliveries succeed again. Your app still lacks 6 dead letters and 1 delivery of unknown status.
12	9	1796116160000000	Opened. It has failed 4 times. Cause: HTTP 401 Unauthorized.
13	10	1796116160000000	Opened. The reply was lost, and no new delivery has been seen.
14	11	1796116160000000	Opened. The reply was lost, so it may or may not have been carried out.
15	8	1796116160000000	Resolved. It is active again. Reconcile the events that were dropped.
16	12	1796116161000000	Opened. ARi is throwing its events away.
17	13	1796116231000000	Opened. Cause: HTTP 502 Bad Gateway.
18	2	1796116231000000	It is back, and now stays open until it has been well for 1 h.
19	1	1796116371000000	Acknowledged by operator@example.com.
20	1	1796116371000000	Closed. An operator confirmed that the change was meant.
21	2	1796116371000000	Muted until 2026-12-01 10:12 UTC by operator@example.com.
\.


--
-- Data for Name: alert_watches; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.alert_watches (connection_id, checked_at, imported, complete_at, last_entry_id, suspicions) FROM stdin;
1	1796116371000000	t	1796116371000000	38	{"failing 8d88348a-7eed-4d14-a06d-3fef701966a0 1796115670003099": 1796116161000000, "failing 025b413f-8a9a-421e-a648-a7dd06839eb9 1796115600000000": 1796116161000000, "unconfirmed redeliveries ": 1796115730000000, "unconfirmed secret.rotate 07295e42-9990-4c04-a549-1bc354c56c9a ": 1796115740000000}
2	1796116371000000	t	1796116371000000	58	{}
\.


--
-- Data for Name: alerts; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.alerts (id, connection_id, rule, subject, severity, title, detail, outlook, advice, path, since, deadline, memory, opened_at, relapses, told_at, news, news_told_at, repeats, acknowledged_by, muted_until, cleared_at, resolution, resolved_at, recovered) FROM stdin;
9	1	stuck	025b413f-8a9a-421e-a648-a7dd06839eb9	warning	1 event stuck at shop.example.com/hooks	It has failed 4 times. Cause: HTTP 401 Unauthorized.	1 delivery retrying. First dead letter in 3 h 18 min to 4 h 59 min.	The receiver rejects the signature. Check its signing secret and its clock.	/deliveries?connection=Ishtaran&endpoint=025b413f-8a9a-421e-a648-a7dd06839eb9&status=retrying	1796115670000000	1796128089769731	{"cause": "http-401", "final_title": "Events stuck at shop.example.com/hooks"}	1796116160000000	0	1796116160000000	\N	\N	f	\N	\N	\N	\N	\N	f
1	1	registered	8d88348a-7eed-4d14-a06d-3fef701966a0	critical	ledger.example.com/hooks (66a0) was registered outside Hookwatch	A new endpoint receives every payment event.		If nobody knows it, take it out of use and change the provider’s credentials. If it was meant, acknowledge this alert to close it.	/endpoints/8d88348a-7eed-4d14-a06d-3fef701966a0?connection=Ishtaran	1796115600000000	\N	{"cause": "", "final_title": ""}	1796115610000000	0	1796115610000000	\N	\N	f	operator@example.com	\N	\N	An operator confirmed that the change was meant.	1796116371000000	f
3	1	owed	8d88348a-7eed-4d14-a06d-3fef701966a0	critical	6 dead letters owed at ledger.example.com/hooks (66a0)	Ishtaran has given up on them. Latest cause: HTTP 503 Service Unavailable.		Mend the receiver, then redeliver. Dismiss what your app no longer needs.	/dead-letters?connection=Ishtaran&endpoint=8d88348a-7eed-4d14-a06d-3fef701966a0	1796097600000000	\N	{"newest": 10, "causes": ["http-503", "other-204cce480908"], "arrived": 1796115610000000, "cause": "", "final_title": "Dead letters owed at ledger.example.com/hooks (66a0)"}	1796115610000000	0	1796115610000000	\N	\N	f	\N	\N	\N	\N	\N	f
4	1	registered	5b569643-d037-4dff-ac24-0d4969d495dd	critical	held.example.com/hooks was registered outside Hookwatch	A new endpoint receives every payment event.		If nobody knows it, take it out of use and change the provider’s credentials. If it was meant, acknowledge this alert to close it.	/endpoints/5b569643-d037-4dff-ac24-0d4969d495dd?connection=Ishtaran	1796115730000000	\N	{"cause": "", "final_title": ""}	1796115740000000	0	1796115740000000	\N	\N	t	\N	\N	\N	\N	\N	f
5	1	registered	07295e42-9990-4c04-a549-1bc354c56c9a	critical	lost.example.com/hooks was registered outside Hookwatch	A new endpoint receives every payment event.		If nobody knows it, take it out of use and change the provider’s credentials. If it was meant, acknowledge this alert to close it.	/endpoints/07295e42-9990-4c04-a549-1bc354c56c9a?connection=Ishtaran	1796115730000000	\N	{"cause": "", "final_title": ""}	1796115740000000	0	1796115740000000	\N	\N	t	\N	\N	\N	\N	\N	f
7	2	registered	wh_7467537a4b63e0efb62ac1fea5f09e63	critical	treasury.example.com/hooks/ari was registered outside Hookwatch	A new endpoint receives 1 type of event.		If nobody knows it, take it out of use and change the provider’s credentials. If it was meant, acknowledge this alert to close it.	/endpoints/wh_7467537a4b63e0efb62ac1fea5f09e63?connection=Conex%C3%A3o+ARi	1796115740000000	\N	{"cause": "", "final_title": ""}	1796115740000000	0	1796115740000000	\N	\N	t	\N	\N	\N	\N	\N	f
6	1	registered	cc0e95ee-8d10-4ed3-ac66-7e971773308c	critical	retired.example.com/hooks was registered outside Hookwatch	A new endpoint receives every payment event.		If nobody knows it, take it out of use and change the provider’s credentials. If it was meant, acknowledge this alert to close it.	/endpoints/cc0e95ee-8d10-4ed3-ac66-7e971773308c?connection=Ishtaran	1796115730000000	\N	{"cause": "", "final_title": ""}	1796115740000000	0	1796115740000000	\N	\N	t	\N	\N	\N	The endpoint was deactivated.	1796115750000000	f
10	1	unconfirmed	redeliveries	warning	1 redelivery unconfirmed	The reply was lost, and no new delivery has been seen.		Check whether your app got the event, then decide. Hookwatch will not send again by itself.	/dead-letters?connection=Ishtaran&state=unconfirmed	1796115730000000	\N	{"count": 1, "cause": "", "final_title": "Redeliveries unconfirmed"}	1796116160000000	0	1796116160000000	\N	\N	f	\N	\N	\N	\N	\N	f
11	1	unconfirmed	secret.rotate 07295e42-9990-4c04-a549-1bc354c56c9a	warning	A call to rotate the secret of lost.example.com/hooks is unconfirmed	The reply was lost, so it may or may not have been carried out.		Decide what to do. Hookwatch will not call again by itself.	/endpoints/07295e42-9990-4c04-a549-1bc354c56c9a?connection=Ishtaran	1796115730000000	\N	{"cause": "", "final_title": ""}	1796116160000000	0	1796116160000000	\N	\N	f	\N	\N	\N	\N	\N	f
8	2	suspended	wh_7467537a4b63e0efb62ac1fea5f09e63	critical	treasury.example.com/hooks/ari is suspended	ARi is throwing its events away.		Mend the receiver, then reactivate the endpoint.	/endpoints/wh_7467537a4b63e0efb62ac1fea5f09e63?connection=Conex%C3%A3o+ARi	1796115750000000	\N	{"cause": "", "final_title": ""}	1796115750000000	0	1796115750000000	\N	\N	t	\N	\N	\N	It is active again. Reconcile the events that were dropped.	1796116160000000	t
12	2	suspended	wh_7467537a4b63e0efb62ac1fea5f09e63	critical	treasury.example.com/hooks/ari is suspended	ARi is throwing its events away.		Mend the receiver, then reactivate the endpoint.	/endpoints/wh_7467537a4b63e0efb62ac1fea5f09e63?connection=Conex%C3%A3o+ARi	1796116161000000	\N	{"cause": "", "final_title": ""}	1796116161000000	0	1796116161000000	\N	\N	t	\N	\N	\N	\N	\N	f
2	1	failing	8d88348a-7eed-4d14-a06d-3fef701966a0	critical	ledger.example.com/hooks (66a0) is failing	Cause: HTTP 502 Bad Gateway.	2 deliveries retrying. Next dead letter in 3 h 21 min to 5 h 3 min.	The receiver is down, or its proxy cannot reach it.	/deliveries?connection=Ishtaran&endpoint=8d88348a-7eed-4d14-a06d-3fef701966a0&status=retrying	1796097600000000	1796128486055143	{"success": 1796115670003099, "cause": "http-502", "final_title": "ledger.example.com/hooks (66a0) is failing"}	1796115610000000	1	1796116231000000	\N	1796116231000000	t	\N	1796119971000000	\N	\N	\N	t
13	1	failing	025b413f-8a9a-421e-a648-a7dd06839eb9	critical	shop.example.com/hooks is failing	Cause: HTTP 502 Bad Gateway.	3 deliveries retrying. First dead letter in 3 h 18 min to 4 h 55 min.	The receiver is down, or its proxy cannot reach it.	/deliveries?connection=Ishtaran&endpoint=025b413f-8a9a-421e-a648-a7dd06839eb9&status=retrying	1796115670000000	1796128272996763	{"success": 1796115600000000, "cause": "http-502", "final_title": "shop.example.com/hooks is failing"}	1796116231000000	0	1796116231000000	\N	\N	t	\N	\N	\N	\N	\N	f
\.


--
-- Data for Name: api_tokens; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.api_tokens (id, name, role, fingerprint, created_by, created_at, used_at) FROM stdin;
1	Prometheus	viewer	494d2d04a550c6d2ef298d8c8927d723901530f68d99e63240611bea45015b5b	admin@example.com	1796115600000000	\N
\.


--
-- Data for Name: attempts; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.attempts (delivery_id, number, at, error_id) FROM stdin;
16	2	1796115696465823	954938718975073054
16	4	1796115909718444	954938718975073054
18	1	1796116160000000	2871484119712233321
19	1	1796116160000000	2871484119712233321
20	1	1796116160003181	2871484119712233321
21	1	1796116160002548	2871484119712233321
18	2	1796116188083423	2871484119712233321
19	2	1796116194409038	2871484119712233321
20	2	1796116191250971	2871484119712233321
21	2	1796116187497131	2871484119712233321
18	3	1796116239331726	2871484119712233321
19	3	1796116244911638	2871484119712233321
\.


--
-- Data for Name: audit_entries; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.audit_entries (id, at, actor, action, target, outcome, detail, connection_id) FROM stdin;
1	1796115600000000	command line	user.add	admin@example.com	succeeded	As admin	\N
2	1796115600000000	admin@example.com	user.add	operator@example.com	succeeded	As operator	\N
3	1796115600000000	admin@example.com	user.add	équipe@example.com	succeeded	As viewer	\N
4	1796115600000000	admin@example.com	user.add	left@example.com	succeeded	As operator	\N
5	1796115600000000	admin@example.com	user.remove	left@example.com	succeeded		\N
6	1796115600000000	operator@example.com	user.sign_in		failed	From 127.0.0.1	\N
7	1796115600000000	admin@example.com	token.create	Prometheus	succeeded	As viewer	\N
8	1796115600000000	admin@example.com	token.create	Old script	succeeded	As operator	\N
9	1796115600000000	admin@example.com	token.revoke	Old script	succeeded		\N
10	1796115600000000	admin@example.com	user.sign_in		succeeded	From 192.0.2.7	\N
11	1796115600000000	admin@example.com	connection.add	Ishtaran	succeeded	http://127.0.0.1:37137	1
12	1796115600000000	admin@example.com	connection.add	Conexão ARi	succeeded	http://127.0.0.1:37137	2
13	1796115600000000	admin@example.com	connection.add	Old	succeeded	http://localhost:37137	3
14	1796115600000000	admin@example.com	connection.archive	Old	succeeded		3
15	1796115600000000	outside Hookwatch	endpoint.register	8d88348a-7eed-4d14-a06d-3fef701966a0	observed	ledger.example.com/hooks (66a0) is active.	1
16	1796115600000000	admin@example.com	channel.add	On call	succeeded	JSON, for info and above.	\N
17	1796115600000000	admin@example.com	channel.add	On call	succeeded	JSON, for critical and above.	1
18	1796115600000000	admin@example.com	heartbeat.set	127.0.0.1	succeeded		\N
19	1796115600000000	admin@example.com	alert_rule.change	Sync down	succeeded	On, critical, seconds 121.	\N
20	1796115610000000	outside Hookwatch	delivery.redeliver	ec148cb4-8e73-4a47-aa90-a8f0d66b829e	observed	Made a11d459a-2f97-4d87-a999-9e3fa46d6753.	1
21	1796115610000000	operator@example.com	delivery.redeliver	ad45f23d-3b1a-41df-a87f-d2803bab6c39	succeeded	Made da711448-96c8-4a19-a4b2-d2bc815a47c5.	1
22	1796115610000000	operator@example.com	delivery.redeliver	f3c64af7-75a8-4294-a2cd-789a380208a9	unknown	The connection to Ishtaran at http://127.0.0.1:37137 broke before its reply was complete.	1
23	1796115610000000	operator@example.com	dead_letter.dismiss	6a8ac4ba-0580-4975-ad2f-89d94a2f20aa	succeeded	Booked by hand: “nº 7”	1
24	1796115610000000	operator@example.com	dead_letter.dismiss	job 3	succeeded	2 dead letters: Test	1
25	1796115610000000	operator@example.com	dead_letter.dismiss	job 4	succeeded	2 dead letters: Test	1
26	1796115610000000	operator@example.com	dead_letter.undo_dismiss	job 4	succeeded	2 dead letters	1
27	1796115610000000	operator@example.com	job.start	job 5	succeeded	2 dead letters at 5 a second. 3 chosen ids	1
28	1796115610000000	operator@example.com	job.pause	job 5	succeeded		1
29	1796115610000000	operator@example.com	rotation.begin	8d88348a-7eed-4d14-a06d-3fef701966a0	succeeded		1
30	1796115610000000	operator@example.com	rotation.close	8d88348a-7eed-4d14-a06d-3fef701966a0	succeeded	Nothing was changed.	1
31	1796115610000000	operator@example.com	rotation.begin	8d88348a-7eed-4d14-a06d-3fef701966a0	succeeded		1
32	1796115610000000	operator@example.com	secret.rotate	8d88348a-7eed-4d14-a06d-3fef701966a0	succeeded		1
33	1796115610000000	operator@example.com	secret.view	8d88348a-7eed-4d14-a06d-3fef701966a0	succeeded		1
34	1796115610000000	operator@example.com	secret.confirm_stored	8d88348a-7eed-4d14-a06d-3fef701966a0	succeeded	Hookwatch’s copy was wiped.	1
35	1796115730000000	operator@example.com	rotation.close	8d88348a-7eed-4d14-a06d-3fef701966a0	succeeded	Verified by delivery c7038069-84c8-4999-a116-7d8fcf23cae8.	1
36	1796115730000000	outside Hookwatch	endpoint.register	5b569643-d037-4dff-ac24-0d4969d495dd	observed	held.example.com/hooks is active.	1
37	1796115730000000	outside Hookwatch	endpoint.register	07295e42-9990-4c04-a549-1bc354c56c9a	observed	lost.example.com/hooks is active.	1
38	1796115730000000	outside Hookwatch	endpoint.register	cc0e95ee-8d10-4ed3-ac66-7e971773308c	observed	retired.example.com/hooks is active.	1
39	1796115730000000	operator@example.com	rotation.begin	5b569643-d037-4dff-ac24-0d4969d495dd	succeeded		1
40	1796115730000000	operator@example.com	secret.rotate	5b569643-d037-4dff-ac24-0d4969d495dd	succeeded		1
41	1796115730000000	operator@example.com	secret.rotate	5b569643-d037-4dff-ac24-0d4969d495dd	succeeded		1
42	1796115730000000	operator@example.com	rotation.begin	07295e42-9990-4c04-a549-1bc354c56c9a	succeeded		1
43	1796115730000000	operator@example.com	secret.rotate	07295e42-9990-4c04-a549-1bc354c56c9a	unknown	The connection to Ishtaran at http://127.0.0.1:37137 broke before its reply was complete.	1
44	1796115730000000	operator@example.com	endpoint.deactivate	cc0e95ee-8d10-4ed3-ac66-7e971773308c	succeeded		1
45	1796115730000000	operator@example.com	endpoint.register	new.example.com/ari	succeeded	Made wh_28dd37eb2adf559a11cbc2884a5012dc.	2
46	1796115730000000	admin@example.com	capture.turn_on	8296f5ea-baeb-41a5-a65a-814940e2a20a	succeeded		1
47	1796115730000000	admin@example.com	endpoint.register	127.0.0.1:41757/hooks/a9077f5e07c72fd3945824a21e3a07f5	succeeded	Made 8296f5ea-baeb-41a5-a65a-814940e2a20a.	1
48	1796115730000000	admin@example.com	endpoint.deactivate	8296f5ea-baeb-41a5-a65a-814940e2a20a	succeeded		1
49	1796115730000000	admin@example.com	capture.turn_off	8296f5ea-baeb-41a5-a65a-814940e2a20a	succeeded		1
50	1796115730000000	admin@example.com	capture.turn_on	257e8454-65b6-45cd-a492-c4f539b21c95	succeeded		1
51	1796115730000000	admin@example.com	endpoint.register	127.0.0.1:41757/hooks/1524678df38df622ccd1e8e3281926ba	succeeded	Made 257e8454-65b6-45cd-a492-c4f539b21c95.	1
52	1796115730000000	admin@example.com	secret.rotate	257e8454-65b6-45cd-a492-c4f539b21c95	succeeded		1
53	1796115730000000	admin@example.com	capture.turn_on	wh_3879399bd50e00978b7199cd6d39eb43	succeeded		2
54	1796115730000000	admin@example.com	endpoint.register	127.0.0.1:41757/hooks/5bfecc5e005001fd65b63242a5755e1a	succeeded	Made wh_3879399bd50e00978b7199cd6d39eb43.	2
55	1796115740000000	outside Hookwatch	endpoint.register	wh_7467537a4b63e0efb62ac1fea5f09e63	observed	treasury.example.com/hooks/ari is active.	2
56	1796115750000000	outside Hookwatch	endpoint.suspend	wh_7467537a4b63e0efb62ac1fea5f09e63	observed	treasury.example.com/hooks/ari is suspended.	2
57	1796115760000000	operator@example.com	endpoint.reactivate	wh_7467537a4b63e0efb62ac1fea5f09e63	succeeded		2
58	1796116161000000	outside Hookwatch	endpoint.suspend	wh_7467537a4b63e0efb62ac1fea5f09e63	observed	treasury.example.com/hooks/ari is suspended.	2
60	1796116371000000	operator@example.com	alert.mute	Alert 2	succeeded	Muted until 2026-12-01 10:12 UTC: ledger.example.com/hooks (66a0) is failing	1
59	1796116371000000	operator@example.com	alert.acknowledge	Alert 1	succeeded	Acknowledged: ledger.example.com/hooks (66a0) was registered outside Hookwatch	1
\.


--
-- Data for Name: budgets; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.budgets (connection_id, next_slot, paused_until) FROM stdin;
3	1798698171.2254584	0
1	1798698175.0852954	0
2	1798698175.102485	0
\.


--
-- Data for Name: call_counts; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.call_counts (connection_id, outcome, count) FROM stdin;
3	ok	3
1	unanswered	2
1	ok	95
2	ok	16
\.


--
-- Data for Name: captures; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.captures (id, connection_id, endpoint_id, token, url, started_by, started_at, stopped_at, tries, call_id, secret_call_id, secret, old_secret, old_secret_until, refused, last_refused_at, last_refusal) FROM stdin;
1	1	8	a9077f5e07c72fd3945824a21e3a07f5	http://127.0.0.1:41757/hooks/a9077f5e07c72fd3945824a21e3a07f5	admin@example.com	1796115730000000	1796115730000000	1	11	11	\N	\N	1796115790000000	0	\N	\N
2	1	9	1524678df38df622ccd1e8e3281926ba	http://127.0.0.1:41757/hooks/1524678df38df622ccd1e8e3281926ba	admin@example.com	1796115730000000	\N	2	14	14	gAAAAABrNfS8wUxpD_v_hVwxnBV-Pj9UtbSWMKZARHrltifuETODSuHfyX_rjp6iDoRfojghWJwlryXhAywbO9PFl3L6aRBCIztL6eNQEtuIOwZEnU0BynXz3D8Zq7BRaPWIMv7fqfgg7BHZ3Iyt1uInqgJK327qVyhpGI1-SN4rmsZhebh33g0=	gAAAAABrNfS8OaUEnq-_o_V7tICcDrEnDzCXNtsvLWZy9L07GiYMytqMe27K7JEEpT2x5GHcciV_HRmmUS_EDzRd9kKOm1wEpmP4yJVxgA4wcO4YBUwg4kWNfGA-TN69XKemtqLZKKCpq58FyZUW2KBkLuJLlspvb-mybpTPFJd--yVkyy7UXmc=	1796115790000000	0	\N	\N
3	2	10	5bfecc5e005001fd65b63242a5755e1a	http://127.0.0.1:41757/hooks/5bfecc5e005001fd65b63242a5755e1a	admin@example.com	1796115730000000	\N	1	15	15	gAAAAABrNfS8qhscgRYK4MosG2tnUnY0u8rtCf1sSiMuQUgOWOrrkah-QP127IYtxcnjxp6hGo1AHMtCbb11CZkGLbrpXcFYxRqHuZ3sA0S3zO7BY0iB0SFlvjtbK_4mFY0HPqeyBMRTzr9thpnaW8fTDY1BuPuJlA==	\N	1796115790000000	0	\N	\N
\.


--
-- Data for Name: chain_tallies; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chain_tallies (endpoint_id, state, cause, event_type, count) FROM stdin;
3	open	other-204cce480908	settlement.executed	1
3	recovered	http-503	settlement.executed	1
3	unconfirmed	http-503	settlement.executed	1
3	redelivering	http-503	settlement.executed	0
3	dismissed	http-503	settlement.executed	1
3	open	http-503	settlement.executed	0
3	open	http-503	withdrawal.failed	0
3	dismissed	http-503	withdrawal.failed	2
3	dismissed	http-503	deposit.confirmed	0
3	open	http-503	deposit.confirmed	2
3	redelivering	http-503	payment_intent.expired	2
3	open	http-503	payment_intent.expired	0
\.


--
-- Data for Name: chains; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chains (id, connection_id, endpoint_id, provider_id, event_type, state, occurred_at, head_id, latest_id, error_id, cause, failed_at, root_missing, redeliveries, timed_out, dismissal_id) FROM stdin;
4	1	3	ec148cb4-8e73-4a47-aa90-a8f0d66b829e	settlement.executed	open	1796097600000000	7	7	726829052910698527	other-204cce480908	1796112930000000	f	1	f	\N
8	1	3	ad45f23d-3b1a-41df-a87f-d2803bab6c39	settlement.executed	recovered	1796097600000000	8	15	-7581076541428993970	http-503	1796112930000000	f	1	f	\N
7	1	3	f3c64af7-75a8-4294-a2cd-789a380208a9	settlement.executed	unconfirmed	1796097600000000	12	12	-7581076541428993970	http-503	1796112930000000	f	0	f	\N
2	1	3	6a8ac4ba-0580-4975-ad2f-89d94a2f20aa	settlement.executed	dismissed	1796097600000000	4	4	-7581076541428993970	http-503	1796112930000000	f	0	f	1
3	1	3	803468b6-b610-49f7-a927-0f4eb8b333a8	withdrawal.failed	dismissed	1796097600000000	5	5	-7581076541428993970	http-503	1796112930000000	f	0	f	2
9	1	3	e5446dd4-552b-42f6-ae3e-dc0a1ef2a4f0	withdrawal.failed	dismissed	1796097600000000	9	9	-7581076541428993970	http-503	1796112930000000	f	0	f	2
1	1	3	81f9c1f6-6c0f-4459-a79b-17aeefba91fc	deposit.confirmed	open	1796097600000000	6	6	-7581076541428993970	http-503	1796112930000000	f	0	f	\N
5	1	3	3099fdf5-ab99-454a-a901-e35cd47d380d	deposit.confirmed	open	1796097600000000	3	3	-7581076541428993970	http-503	1796112930000000	f	0	f	\N
6	1	3	f0dfb4a5-d8a0-44df-afd6-3116e1ea24c4	payment_intent.expired	redelivering	1796097600000000	11	11	-7581076541428993970	http-503	1796112930000000	f	0	f	\N
10	1	3	f9341c68-966b-4ea1-a8be-ab134da98f1d	payment_intent.expired	redelivering	1796097600000000	13	13	-7581076541428993970	http-503	1796112930000000	f	0	f	\N
\.


--
-- Data for Name: connections; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.connections (id, name, provider, base_url, account, username, password, watch_only, from_settings, restored, access_token, refresh_token, token_expires_at, refusal) FROM stdin;
2	Conexão ARi	ari	http://127.0.0.1:37137			gAAAAABrNfS7sbvWaCitiH_n7CQVMZTxzYdHFdHRWHs7oXURpKBQFjPwOY8r6Uk8hyhTYp4bNCg5FW0ubwMcGe7VB6MpkKByT0lRlgxsVDAYQkCyGQyNBu-gQeL94TCn9DvJjSELIKGS	f	f	f	\N	\N	\N	\N
1	Ishtaran	ishtaran	http://127.0.0.1:37137	cd613e30-d8f1-4adf-a1b7-584a2265b1f5	hookwatch@example.com	gAAAAABrNfS7DWXDvZY0ZWlFw2ivfInyroQEPBOg5AEj2weZVi_hYbVmiDQS2MJ1EYZ2Y9uonP9eadZOPU6nl3QBK-gg_RTLqWywGbANjfwP5GpWvVRM7kQ=	f	f	f	gAAAAABrNfS7exTTAgnLXOiCUZjW0P1nYdByRSdMLlk5ApxHhcoLKKwXblHbrn6hywKAhxpNd9uZzfWRUzAGhH_O_85GCPypv6L2e1z9wmjA7gOq3IwgrUjJWYcnlI-LctRDAWMWIa-5oSKhRgChBMnC0qNIBYm6Qc1Ep_p_-jlY7bdrnDT0Iy9yyBbxsKDnUYaSSn423aDxsPoK2aP4ulfCDmqWCcNwiA==	gAAAAABrNfS7vW7HgcbiGXXga6-o1bTgewzSKwLeYOd51X5Th_Uhl-1VqEQRaq6mvCMNN3rlLjA-MPoSoM2Qt8U0Wn2WwB0fKpL8ZuG4APi0OAeX5Tmcqt6pmA-JGCkxLmy4Vzvczu2JZtfhDPHoshUJ9dcAniaz8CkifL25mjk-TB8qNA3fbEw=	1796116410000000	\N
3	Old	ishtaran	http://localhost:37137	cd613e30-d8f1-4adf-a1b7-584a2265b1f5	hookwatch@example.com	\N	t	f	f	\N	\N	1796116410000000	\N
\.


--
-- Data for Name: cutovers; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.cutovers (id, connection_id, endpoint_id, url, reason, started_by, started_at, checks, tries, last_try_id, earlier_call_id, secret_call_id, secret, secret_expires_at, rotated_at, provider_rotated_at, stored_at, closed_at, closed_by, ending) FROM stdin;
1	1	3	https://ledger.example.com/hooks?team=1	routine	operator@example.com	1796115610000000	[]	0	\N	\N	\N	\N	\N	\N	\N	\N	1796115610000000	operator@example.com	abandoned
2	1	3	https://ledger.example.com/hooks?team=1	routine	operator@example.com	1796115610000000	["store", "deploy"]	1	5	\N	5	\N	1796202010000000	1796115610000000	1796115610000000	1796115610000000	1796115730000000	operator@example.com	verified
3	1	4	https://held.example.com/hooks	routine	operator@example.com	1796115730000000	["store", "deploy"]	2	7	6	7	gAAAAABrNfS8nvdcZO2Wuix2XQ3pABlfdNYEatQ5JVr7h2Q2SVMvY9voCsKtQcYhOq1bzp-lQ9xFDCAULY0FmsuaBKm4r3dTQymo9C4eKKNnAg1dizueNr6ex57Io54qtfo8OMyv8ydEXKavxoZFLNAcrtOyOPQ6jJeTpshqynBm3JAskTm-pEw=	1796202130000000	1796115730000000	1796115730000000	\N	\N	\N	\N
4	1	5	https://lost.example.com/hooks	routine	operator@example.com	1796115730000000	["store", "deploy"]	1	8	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
5	2	7	https://new.example.com/ari	new_endpoint	operator@example.com	1796115730000000	[]	1	10	\N	10	gAAAAABrNfS844_AKLUBA_sNTHudWzkQ9AYOeV_jt0NMDE_ScEPpllM8Sgb-nx6RT8WiaMC5T5tJBP1H4K6MmhtWZOxobXWI35Ss8RoWHoEe28aqoN-yE6lg1NIdNYux0KPf5vRjZSpWc7kX-5HRDLXw8R-2x3QD1A==	1796202130000000	1796115730000000	1796115730000000	\N	\N	\N	\N
\.


--
-- Data for Name: deliveries; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.deliveries (id, connection_id, endpoint_id, provider_id, event_type, status, attempt_count, max_attempts, created_at, last_attempt_at, next_attempt_at, failed_at, error_id, redelivered_from, root_id, digest, gone) FROM stdin;
1	1	1	afbd67f9-6196-49cf-a198-8ad9f06c144a	deposit.confirmed	delivered	1	10	1796115600000000	1796115600000000	\N	\N	\N	\N	\N	3515894729182308328	f
2	3	2	afbd67f9-6196-49cf-a198-8ad9f06c144a	deposit.confirmed	delivered	1	10	1796115600000000	1796115600000000	\N	\N	\N	\N	\N	3515894729182308328	f
3	1	3	3099fdf5-ab99-454a-a901-e35cd47d380d	deposit.confirmed	dead_letter	10	10	1796097600000000	1796112930000000	\N	1796112930000000	-7581076541428993970	\N	\N	-3923909207260452962	f
4	1	3	6a8ac4ba-0580-4975-ad2f-89d94a2f20aa	settlement.executed	dead_letter	10	10	1796097600000000	1796112930000000	\N	1796112930000000	-7581076541428993970	\N	\N	-4194538008409724307	f
5	1	3	803468b6-b610-49f7-a927-0f4eb8b333a8	withdrawal.failed	dead_letter	10	10	1796097600000000	1796112930000000	\N	1796112930000000	-7581076541428993970	\N	\N	-8660981912836988022	f
6	1	3	81f9c1f6-6c0f-4459-a79b-17aeefba91fc	deposit.confirmed	dead_letter	10	10	1796097600000000	1796112930000000	\N	1796112930000000	-7581076541428993970	\N	\N	4880297004124119624	f
7	1	3	a11d459a-2f97-4d87-a999-9e3fa46d6753	settlement.executed	dead_letter	10	10	1796097600000000	1796112930000000	\N	1796112930000000	726829052910698527	ec148cb4-8e73-4a47-aa90-a8f0d66b829e	ec148cb4-8e73-4a47-aa90-a8f0d66b829e	1360145718525524993	f
8	1	3	ad45f23d-3b1a-41df-a87f-d2803bab6c39	settlement.executed	dead_letter	10	10	1796097600000000	1796112930000000	\N	1796112930000000	-7581076541428993970	\N	\N	7255997371483881481	f
9	1	3	e5446dd4-552b-42f6-ae3e-dc0a1ef2a4f0	withdrawal.failed	dead_letter	10	10	1796097600000000	1796112930000000	\N	1796112930000000	-7581076541428993970	\N	\N	1141694006352833544	f
10	1	3	ec148cb4-8e73-4a47-aa90-a8f0d66b829e	settlement.executed	dead_letter	10	10	1796097600000000	1796112930000000	\N	1796112930000000	-7581076541428993970	\N	\N	7238465060160012982	f
11	1	3	f0dfb4a5-d8a0-44df-afd6-3116e1ea24c4	payment_intent.expired	dead_letter	10	10	1796097600000000	1796112930000000	\N	1796112930000000	-7581076541428993970	\N	\N	1064679938464912489	f
12	1	3	f3c64af7-75a8-4294-a2cd-789a380208a9	settlement.executed	dead_letter	10	10	1796097600000000	1796112930000000	\N	1796112930000000	-7581076541428993970	\N	\N	-6954474227525374525	f
13	1	3	f9341c68-966b-4ea1-a8be-ab134da98f1d	payment_intent.expired	dead_letter	10	10	1796097600000000	1796112930000000	\N	1796112930000000	-7581076541428993970	\N	\N	-9193448354646524061	f
14	1	3	4be03db0-dc25-44bd-a940-67edfe175330	settlement.executed	unknown	0	10	1796115600000000	\N	\N	\N	\N	\N	\N	4172307725455592687	f
15	1	3	da711448-96c8-4a19-a4b2-d2bc815a47c5	settlement.executed	delivered	1	10	1796115610000000	1796115610000000	\N	\N	\N	ad45f23d-3b1a-41df-a87f-d2803bab6c39	ad45f23d-3b1a-41df-a87f-d2803bab6c39	321876264224274738	f
17	1	3	c7038069-84c8-4999-a116-7d8fcf23cae8	settlement.executed	delivered	1	10	1796115670003099	1796115670003099	\N	\N	\N	\N	\N	-6181981648989961336	f
22	1	4	976699cc-6ed5-41bf-a585-552fac954ab5	settlement.executed	delivered	1	10	1796116160005896	1796116160005896	\N	\N	\N	\N	\N	-8317491045830993267	f
23	1	4	e9367ed9-2aa3-400b-ab71-1343220d672b	withdrawal.failed	delivered	1	10	1796116160004527	1796116160004527	\N	\N	\N	\N	\N	423745769843260617	f
24	1	5	550d40dd-c255-4035-a49c-4ca23685156b	withdrawal.failed	delivered	1	10	1796116160007731	1796116160007731	\N	\N	\N	\N	\N	7315597416773733910	f
25	1	5	aa7c314b-f01d-4f29-aabb-8ba37e0ab2ed	settlement.executed	delivered	1	10	1796116160007691	1796116160007691	\N	\N	\N	\N	\N	906435852704438560	f
26	1	9	04673b75-7ff2-4341-a10d-2e304bcb6b22	settlement.executed	delivered	1	10	1796116160010288	1796116160010288	\N	\N	\N	\N	\N	3603142928148965745	f
27	1	9	5e3c536c-415a-4400-a754-70808181e84d	withdrawal.failed	delivered	1	10	1796116160011189	1796116160011189	\N	\N	\N	\N	\N	-2150601578647046986	f
16	1	1	62397bc7-0176-4741-aab9-f87ff5059285	settlement.executed	retrying	5	10	1796115670000000	1796116185769731	1796116752996763	1796116185769731	2871484119712233321	\N	\N	2535118367236008075	f
20	1	3	0a57af35-b9b8-4635-a0b8-fe223c116549	withdrawal.failed	retrying	3	10	1796116160003181	1796116252479062	1796116390055143	1796116252479062	2871484119712233321	\N	\N	6743758934051945292	f
21	1	3	34accd78-1959-49ef-a8d0-7674334de73d	settlement.executed	retrying	3	10	1796116160002548	1796116256791494	1796116390621084	1796116256791494	2871484119712233321	\N	\N	-6020467161556648882	f
18	1	1	0994940e-8245-4cc8-af7a-7dafb43adc4f	settlement.executed	retrying	4	10	1796116160000000	1796116337210340	1796116608746913	1796116337210340	2871484119712233321	\N	\N	-5014106593547844045	f
19	1	1	fc4a447e-c498-42c6-ac08-1bb788c9da8a	withdrawal.failed	retrying	4	10	1796116160000000	1796116344424922	1796116569151079	1796116344424922	2871484119712233321	\N	\N	7814391365046654385	f
\.


--
-- Data for Name: dismissals; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.dismissals (id, actor, reason, at) FROM stdin;
1	operator@example.com	Booked by hand: “nº 7”	1796115610000000
2	operator@example.com	Test	1796115610000000
3	operator@example.com	Test	1796115610000000
\.


--
-- Data for Name: endpoints; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.endpoints (id, connection_id, provider_id, url, status, event_types, created_at, first_seen_at, is_capture, secret_set_at, last_success_at, counted_until, seen_active_at) FROM stdin;
6	1	cc0e95ee-8d10-4ed3-ac66-7e971773308c	https://retired.example.com/hooks	inactive	\N	1796115730000000	1796115730000000	f	\N	\N	1796116371000000	1796115730000000
8	1	8296f5ea-baeb-41a5-a65a-814940e2a20a	http://127.0.0.1:41757/hooks/a9077f5e07c72fd3945824a21e3a07f5	inactive	\N	1796115730000000	1796115730000000	t	1796115730000000	\N	1796116371000000	1796115730000000
9	1	257e8454-65b6-45cd-a492-c4f539b21c95	http://127.0.0.1:41757/hooks/1524678df38df622ccd1e8e3281926ba	active	\N	1796115730000000	1796115730000000	t	1796115730000000	1796116160011189	1796116371000000	1796116371000000
2	3	025b413f-8a9a-421e-a648-a7dd06839eb9	https://shop.example.com/hooks	active	\N	1796115600000000	1796115600000000	f	\N	1796115600000000	1796115600000000	1796115600000000
7	2	wh_28dd37eb2adf559a11cbc2884a5012dc	https://new.example.com/ari	active	["transfer.failed"]	1796115730000000	1796115730000000	f	1796115730000000	\N	\N	1796116371000000
10	2	wh_3879399bd50e00978b7199cd6d39eb43	http://127.0.0.1:41757/hooks/5bfecc5e005001fd65b63242a5755e1a	active	["transfer.completed"]	1796115730000000	1796115730000000	t	1796115730000000	\N	\N	1796116371000000
11	2	wh_7467537a4b63e0efb62ac1fea5f09e63	https://treasury.example.com/hooks/ari	suspended	["transfer.completed"]	1796115730000000	1796115740000000	f	\N	\N	\N	1796116160000000
1	1	025b413f-8a9a-421e-a648-a7dd06839eb9	https://shop.example.com/hooks	active	\N	1796115600000000	1796115600000000	f	\N	1796115600000000	1796116371000000	1796116371000000
3	1	8d88348a-7eed-4d14-a06d-3fef701966a0	https://ledger.example.com/hooks?team=1	active	\N	1796115600000000	1796115600000000	f	1796115610000000	1796115670003099	1796116371000000	1796116371000000
4	1	5b569643-d037-4dff-ac24-0d4969d495dd	https://held.example.com/hooks	active	\N	1796115730000000	1796115730000000	f	1796115730000000	1796116160005896	1796116371000000	1796116371000000
5	1	07295e42-9990-4c04-a549-1bc354c56c9a	https://lost.example.com/hooks	active	\N	1796115730000000	1796115730000000	f	\N	1796116160007731	1796116371000000	1796116371000000
\.


--
-- Data for Name: errors; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.errors (id, text, folded, cause) FROM stdin;
726829052910698527	Falha: ação\t\\N <b>	falha: ação\t\\n <b>	other-204cce480908
-7581076541428993970	Response status code does not indicate success: 503 (Service Unavailable).	response status code does not indicate success: 503 (service unavailable).	http-503
954938718975073054	O endpoint respondeu com HTTP 401 (Unauthorized).	o endpoint respondeu com http 401 (unauthorized).	http-401
2871484119712233321	Response status code does not indicate success: 502 (Bad Gateway).	response status code does not indicate success: 502 (bad gateway).	http-502
\.


--
-- Data for Name: event_keys; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.event_keys (value, event_id, links) FROM stdin;
evt_cdaaac43936aa40cacc66a576518093d	1	f
6d21f4cd-a185-4c8e-a8ea-37f7523d2a54	1	f
dlv_202cc8284c717095bcc99ae80f0c8a89	1	f
trf_a6048457861e02ec39235bc0736a947a	1	f
04673b75-7ff2-4341-a10d-2e304bcb6b22	2	f
e69bae29-f652-4008-a7b4-000bd1c51f86	2	t
909ff497-6a8a-43ef-a880-4790be6c6fe9	2	t
35bf992d-c9e9-4616-a12e-7696a6cecc1b	2	f
5e3c536c-415a-4400-a754-70808181e84d	3	f
afe673f6-d673-4839-a1e4-8557ea190b2a	3	t
\.


--
-- Data for Name: events; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.events (id, connection_id, capture_id, provider_id, digest, standing, origin_id, event_type, occurred_at, occurred_here_at, received_at, correlation_id, body) FROM stdin;
1	2	3	evt_cdaaac43936aa40cacc66a576518093d		confirmed	evt_cdaaac43936aa40cacc66a576518093d	transfer.completed	1796115750000000	1796115750000000	1796115750000000	6d21f4cd-a185-4c8e-a8ea-37f7523d2a54	\\x7b226576656e745f6964223a226576745f6364616161633433393336616134306361636336366135373635313830393364222c226576656e745f63617465676f7279223a227472616e73666572222c226576656e745f74797065223a227472616e736665722e636f6d706c65746564222c226576656e745f637265617465645f6174223a22323032362d31322d30315430393a30323a33305a222c226576656e745f64656c69766572795f6964223a22646c765f3230326363383238346337313730393562636339396165383066306338613839222c226576656e745f6f626a656374223a7b227472616e736665725f6964223a227472665f6136303438343537383631653032656333393233356263303733366139343761222c22616d6f756e74223a3137302e39352c2263757272656e6379223a22555344222c22737461747573223a22636f6d706c65746564227d2c226576656e745f6f626a6563745f6368616e676573223a7b22737461747573223a7b2266726f6d223a2270656e64696e67222c22746f223a22636f6d706c65746564227d7d7d
2	1	2	04673b75-7ff2-4341-a10d-2e304bcb6b22	54212ed94e03a2b8a3f1caae5e1f9c0a	confirmed	04673b75-7ff2-4341-a10d-2e304bcb6b22	settlement.executed	1796116160010288	1796116160000000	1796116160000000	\N	\\x7b22536574746c656d656e744964223a2265363962616532392d663635322d343030382d613762342d303030626431633531663836222c225472616e73616374696f6e4964223a2239303966663439372d366138612d343365662d613838302d343739306265366336666539222c2241737365744e6574776f726b4964223a2233356266393932642d633965392d343631362d613132652d373639366136636563633162222c2247726f7373416d6f756e74223a362e3334333433323033313437333331373131382c2244697374726962757461626c65416d6f756e74223a362e3238363334313134333139303035373236342c22506c6174666f726d466565416d6f756e74223a302e3035373039303838383238333235393835342c2245786563757465644174223a22323032362d31322d30315430393a30393a32302b30303a3030227d
3	1	2	5e3c536c-415a-4400-a754-70808181e84d	5b2c8d2a668a2ac8abed02b7c91d3c14	confirmed	5e3c536c-415a-4400-a754-70808181e84d	withdrawal.failed	1796116160011189	1796116160000000	1796116160000000	\N	\\x7b225769746864726177616c4964223a2261666536373366362d643637332d343833392d613165342d383535376561313930623261222c22526561736f6e223a225472616e73616374696f6e207265766572746564206f6e20636861696e227d
\.


--
-- Data for Name: heartbeats; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.heartbeats (id, url, host, due_at, pinged_at, error) FROM stdin;
1	gAAAAABrNfS7GgIPcTFpTDiyfOsKEnQYGCPpmiZ_-EFxRCGniVrEtfDT5WGpRn57k5Cv1nY0smWCTMtsR61WvkcsOlQR1SadWTL8dCJLfNpgg7p8TxNqEvY=	127.0.0.1	1796115600000000	\N	\N
\.


--
-- Data for Name: installation; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.installation (id, key_check, place) FROM stdin;
1	gAAAAABrNfS6f8mEUIgKEYxg8euyqPx0yFDd5XnuyAaeVOrif-43DVtZxJQZZcfBysAa0O3pEAHjz3xwkkPuiigPHd3HbaCOow==	postgresql 16448
\.


--
-- Data for Name: job_items; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.job_items (job_id, target_id, endpoint_id, event_type, occurred_at, tried_before, timed_out, stage, canary, note, operation_id) FROM stdin;
1	8	3	settlement.executed	1796097600000000	f	f	closed	t	\N	1
2	12	3	settlement.executed	1796097600000000	f	f	closed	t	\N	2
3	5	3	withdrawal.failed	1796097600000000	f	f	closed	f	\N	\N
3	9	3	withdrawal.failed	1796097600000000	f	f	closed	f	\N	\N
4	6	3	deposit.confirmed	1796097600000000	f	f	closed	f	\N	\N
4	3	3	deposit.confirmed	1796097600000000	f	f	closed	f	\N	\N
5	11	3	payment_intent.expired	1796097600000000	f	f	queued	f	\N	3
5	13	3	payment_intent.expired	1796097600000000	f	f	queued	f	\N	4
6	6	3	deposit.confirmed	1796097600000000	f	f	chosen	f	\N	\N
6	3	3	deposit.confirmed	1796097600000000	f	f	chosen	f	\N	\N
\.


--
-- Data for Name: job_lanes; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.job_lanes (job_id, endpoint_id, cleared, recent) FROM stdin;
1	3	t	+
2	3	t	-
3	3	f	
4	3	f	
5	3	f	
6	3	f	
\.


--
-- Data for Name: job_omissions; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.job_omissions (id, job_id, subject, reason) FROM stdin;
1	5	ad45f23d-3b1a-41df-a87f-d2803bab6c39	It has been delivered.
\.


--
-- Data for Name: jobs; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.jobs (id, connection_id, purpose, state, scope, total, actor, per_second, braking, halt, note, created_at, started_at, resumes, finished_at, dismissal_id) FROM stdin;
1	1	redeliver	done	Dead letter ad45f23d-3b1a-41df-a87f-d2803bab6c39	1	operator@example.com	5	t	\N	\N	1796115610000000	1796115610000000	0	1796115610000000	\N
2	1	redeliver	done	Dead letter f3c64af7-75a8-4294-a2cd-789a380208a9	1	operator@example.com	5	t	\N	\N	1796115610000000	1796115610000000	0	1796115610000000	\N
3	1	dismiss	done	Owed, matching eventType withdrawal.failed	2	operator@example.com	5	t	\N	\N	1796115610000000	1796115610000000	0	1796115610000000	2
4	1	dismiss	cancelled	Owed, matching eventType deposit.confirmed	2	operator@example.com	5	t	\N	Undone by operator@example.com.	1796115610000000	1796115610000000	0	1796115610000000	3
5	1	redeliver	paused	3 chosen ids	2	operator@example.com	5	t	operator	Paused by operator@example.com.	1796115610000000	1796115610000000	0	\N	\N
6	1	redeliver	preview	Owed, matching eventType deposit.confirmed	2	operator@example.com	5	t	\N	\N	1796115610000000	\N	0	\N	\N
\.


--
-- Data for Name: leases; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.leases (name, holder, expires_at) FROM stdin;
job:1	cd0434ea05fa7fb1	1796116416000000
\.


--
-- Data for Name: operations; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.operations (id, connection_id, kind, target, slot, holds, state, actor, created_at, claimed_at, finished_at, result, error) FROM stdin;
1	1	delivery.redeliver	ad45f23d-3b1a-41df-a87f-d2803bab6c39	ad45f23d-3b1a-41df-a87f-d2803bab6c39	t	succeeded	operator@example.com	1796115610000000	1796115610000000	1796115610000000	da711448-96c8-4a19-a4b2-d2bc815a47c5	\N
2	1	delivery.redeliver	f3c64af7-75a8-4294-a2cd-789a380208a9	f3c64af7-75a8-4294-a2cd-789a380208a9	t	unknown	operator@example.com	1796115610000000	1796115610000000	1796115610000000	\N	The connection to Ishtaran at http://127.0.0.1:37137 broke before its reply was complete.
3	1	delivery.redeliver	f0dfb4a5-d8a0-44df-afd6-3116e1ea24c4	f0dfb4a5-d8a0-44df-afd6-3116e1ea24c4	t	pending	operator@example.com	1796115610000000	\N	\N	\N	\N
4	1	delivery.redeliver	f9341c68-966b-4ea1-a8be-ab134da98f1d	f9341c68-966b-4ea1-a8be-ab134da98f1d	t	pending	operator@example.com	1796115610000000	\N	\N	\N	\N
5	1	secret.rotate	8d88348a-7eed-4d14-a06d-3fef701966a0	cutover 2, try 1	t	succeeded	operator@example.com	1796115610000000	1796115610000000	1796115610000000	\N	\N
6	1	secret.rotate	5b569643-d037-4dff-ac24-0d4969d495dd	cutover 3, try 1	f	succeeded	operator@example.com	1796115730000000	1796115730000000	1796115730000000	\N	\N
7	1	secret.rotate	5b569643-d037-4dff-ac24-0d4969d495dd	cutover 3, try 2	t	succeeded	operator@example.com	1796115730000000	1796115730000000	1796115730000000	\N	\N
8	1	secret.rotate	07295e42-9990-4c04-a549-1bc354c56c9a	cutover 4, try 1	t	unknown	operator@example.com	1796115730000000	1796115730000000	1796115730000000	\N	The connection to Ishtaran at http://127.0.0.1:37137 broke before its reply was complete.
9	1	endpoint.deactivate	cc0e95ee-8d10-4ed3-ac66-7e971773308c	cc0e95ee-8d10-4ed3-ac66-7e971773308c	t	succeeded	operator@example.com	1796115730000000	1796115730000000	1796115730000000	\N	\N
10	2	endpoint.register	new.example.com/ari	aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa	t	succeeded	operator@example.com	1796115730000000	1796115730000000	1796115730000000	wh_28dd37eb2adf559a11cbc2884a5012dc	\N
11	1	endpoint.register	127.0.0.1:41757/hooks/a9077f5e07c72fd3945824a21e3a07f5	capture 1, try 1	t	succeeded	admin@example.com	1796115730000000	1796115730000000	1796115730000000	8296f5ea-baeb-41a5-a65a-814940e2a20a	\N
12	1	endpoint.deactivate	8296f5ea-baeb-41a5-a65a-814940e2a20a	8296f5ea-baeb-41a5-a65a-814940e2a20a	t	succeeded	admin@example.com	1796115730000000	1796115730000000	1796115730000000	\N	\N
13	1	endpoint.register	127.0.0.1:41757/hooks/1524678df38df622ccd1e8e3281926ba	capture 2, try 1	t	succeeded	admin@example.com	1796115730000000	1796115730000000	1796115730000000	257e8454-65b6-45cd-a492-c4f539b21c95	\N
14	1	secret.rotate	257e8454-65b6-45cd-a492-c4f539b21c95	capture 2, try 2	t	succeeded	admin@example.com	1796115730000000	1796115730000000	1796115730000000	\N	\N
15	2	endpoint.register	127.0.0.1:41757/hooks/5bfecc5e005001fd65b63242a5755e1a	capture 3, try 1	t	succeeded	admin@example.com	1796115730000000	1796115730000000	1796115730000000	wh_3879399bd50e00978b7199cd6d39eb43	\N
16	2	endpoint.reactivate	wh_7467537a4b63e0efb62ac1fea5f09e63	wh_7467537a4b63e0efb62ac1fea5f09e63	t	succeeded	operator@example.com	1796115760000000	1796115760000000	1796115760000000	\N	\N
\.


--
-- Data for Name: password_links; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.password_links (fingerprint, user_id, expires_at) FROM stdin;
db0282474d2329b121ef62754f6c6e725f0589d5e08e63b13b8ccb0e4e1d6e74	3	1796202000000000
\.


--
-- Data for Name: password_tries; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.password_tries (id, email, address, at) FROM stdin;
1	5da87e12d60dd043031d0cddabe2311aaeaa53da77260be215b51cdc194cce0e	127.0.0.1	1796115600000000
\.


--
-- Data for Name: sessions; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.sessions (fingerprint, user_id, expires_at) FROM stdin;
04f26d2ef152cd007df85d45feb86cd249c58d4548e213eb97c7c6d39be99fd1	1	1796720400000000
\.


--
-- Data for Name: suspensions; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.suspensions (id, endpoint_id, began_after, began_by, last_seen_at, ended_by) FROM stdin;
1	11	1796115740000000	1796115750000000	1796115760000000	1796115760000000
2	11	1796116160000000	1796116161000000	1796116371000000	\N
\.


--
-- Data for Name: sync_passes; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.sync_passes (id, track_id, started_at, seconds, requests, bytes, rows, written, unreadable, error) FROM stdin;
1	1	1796115600000000	0.03578454000000875	2	478	1	1	0	\N
2	4	1796115600000000	0.01839270999994369	1	364	1	1	0	\N
3	2	1796115600000000	0.010840379999990546	1	2	0	0	0	\N
4	3	1796115600000000	0.019264810000095167	2	478	1	1	0	\N
5	6	1796115600000000	0.011074150000013105	1	364	1	1	0	\N
6	1	1796115600000000	0.013908519999972668	1	424	2	1	0	\N
7	4	1796115600000000	0.010567390000005616	1	364	1	0	0	\N
8	8	1796115600000000	0.0075098199999956705	1	2	0	0	0	\N
9	2	1796115600000000	0.009996440000008988	1	2	0	0	0	\N
10	1	1796115610000000	0.013284129999988181	1	424	2	0	0	\N
11	4	1796115610000000	0.00881315000003724	1	364	1	0	0	\N
12	8	1796115610000000	0.028549809999958597	1	5123	12	12	0	\N
13	2	1796115610000000	0.010416400000053727	1	2	0	0	0	\N
14	1	1796115730000000	0.022079599999983657	1	424	2	0	0	\N
15	4	1796115730000000	0.02178022000009605	1	814	2	1	0	\N
16	8	1796115730000000	0.013155519999941134	1	5905	14	1	0	\N
17	2	1796115730000000	0.010230360000036853	1	2	0	0	0	\N
18	1	1796115730000000	0.018481790000009823	1	1048	5	3	0	\N
19	4	1796115730000000	0.009019720000082998	1	814	2	0	0	\N
20	8	1796115730000000	0.008718369999996867	1	5905	14	0	0	\N
21	10	1796115730000000	0.006705200000055811	1	2	0	0	0	\N
22	12	1796115730000000	0.006802859999993416	1	2	0	0	0	\N
23	14	1796115730000000	0.007014789999971072	1	2	0	0	0	\N
24	2	1796115730000000	0.009739910000007512	1	2	0	0	0	\N
25	1	1796115740000000	0.016738019999934295	1	1524	7	0	0	\N
26	4	1796115740000000	0.009262699999908364	1	814	2	0	0	\N
27	8	1796115740000000	0.00876213000003645	1	5905	14	0	0	\N
28	10	1796115740000000	0.006990570000084517	1	2	0	0	0	\N
29	12	1796115740000000	0.007323039999960201	1	2	0	0	0	\N
30	14	1796115740000000	0.007801140000083251	1	2	0	0	0	\N
31	16	1796115740000000	0.007228250000025582	1	2	0	0	0	\N
32	18	1796115740000000	0.007162789999938468	1	2	0	0	0	\N
33	2	1796115740000000	0.014682470000025205	1	568	3	1	0	\N
34	1	1796115750000000	0.021622930000035012	1	1524	7	0	0	\N
35	4	1796115750000000	0.01090284999997948	1	814	2	0	0	\N
36	8	1796115750000000	0.010016930000006141	1	5905	14	0	0	\N
37	10	1796115750000000	0.00775188000000071	1	2	0	0	0	\N
38	12	1796115750000000	0.007232479999970565	1	2	0	0	0	\N
39	14	1796115750000000	0.006925019999926008	1	2	0	0	0	\N
40	16	1796115750000000	0.0070443099999693	1	2	0	0	0	\N
41	18	1796115750000000	0.009482769999976881	1	2	0	0	0	\N
42	2	1796115750000000	0.01521678000005977	1	571	3	1	0	\N
43	1	1796115760000000	0.01878851999993003	1	1524	7	0	0	\N
44	4	1796115760000000	0.009361729999909585	1	814	2	0	0	\N
45	8	1796115760000000	0.009270790000073248	1	5905	14	0	0	\N
46	10	1796115760000000	0.007358599999975013	1	2	0	0	0	\N
47	12	1796115760000000	0.007373750000056134	1	2	0	0	0	\N
48	14	1796115760000000	0.007009939999989001	1	2	0	0	0	\N
49	16	1796115760000000	0.007869339999956537	1	2	0	0	0	\N
50	18	1796115760000000	0.007543969999915134	1	2	0	0	0	\N
51	2	1796115760000000	0.013463559999991048	1	571	3	0	0	\N
52	1	1796116160000000	0.016419359999986227	1	1524	7	0	0	\N
53	4	1796116160000000	0.013189509999961047	1	815	2	1	0	\N
54	8	1796116160000000	0.008958730000017567	1	5905	14	0	0	\N
55	10	1796116160000000	0.006927030000042578	1	2	0	0	0	\N
56	12	1796116160000000	0.007041220000019166	1	2	0	0	0	\N
57	14	1796116160000000	0.007359940000014831	1	2	0	0	0	\N
58	16	1796116160000000	0.014070539999920584	1	2	0	0	0	\N
59	18	1796116160000000	0.00684828999999354	1	2	0	0	0	\N
60	2	1796116160000000	0.013249879999989389	1	568	3	0	0	\N
61	1	1796116161000000	0.02097042999992027	1	1524	7	0	0	\N
62	4	1796116161000000	0.014907649999940986	1	1718	4	2	0	\N
63	8	1796116161000000	0.012752799999930176	1	6842	16	2	0	\N
64	10	1796116161000000	0.012216899999998532	1	761	2	2	0	\N
65	12	1796116161000000	0.011965499999973872	1	761	2	2	0	\N
66	14	1796116161000000	0.007242249999990236	1	2	0	0	0	\N
67	16	1796116161000000	0.006950469999992492	1	2	0	0	0	\N
68	18	1796116161000000	0.01213018999999349	1	761	2	2	0	\N
69	2	1796116161000000	0.014808820000098422	1	571	3	1	0	\N
70	1	1796116231000000	0.016704720000007	1	1524	7	0	0	\N
71	4	1796116231000000	0.013505750000035732	1	1751	4	3	0	\N
72	8	1796116231000000	0.012680359999990287	1	6842	16	2	0	\N
73	10	1796116231000000	0.00878261000002567	1	761	2	0	0	\N
74	12	1796116231000000	0.008772669999984828	1	761	2	0	0	\N
75	14	1796116231000000	0.010128230000077565	1	2	0	0	0	\N
76	16	1796116231000000	0.007179170000085833	1	2	0	0	0	\N
77	18	1796116231000000	0.008723019999933967	1	761	2	0	0	\N
78	2	1796116231000000	0.013250929999912842	1	571	3	0	0	\N
79	1	1796116301000000	0.017279270000017277	1	1524	7	0	0	\N
80	4	1796116301000000	0.012333990000001904	1	1749	4	2	0	\N
81	8	1796116301000000	0.012309200000004239	1	6842	16	2	0	\N
82	10	1796116301000000	0.008849919999988742	1	761	2	0	0	\N
84	14	1796116301000000	0.006889020000016899	1	2	0	0	0	\N
86	18	1796116301000000	0.00889922999999726	1	761	2	0	0	\N
87	2	1796116301000000	0.013090429999920161	1	571	3	0	0	\N
88	1	1796116371000000	0.02500840999994125	1	1524	7	0	0	\N
89	4	1796116371000000	0.012665890000107538	1	1749	4	2	0	\N
92	12	1796116371000000	0.008729150000021946	1	761	2	0	0	\N
83	12	1796116301000000	0.008736969999972644	1	761	2	0	0	\N
90	8	1796116371000000	0.008939690000033806	1	6842	16	0	0	\N
94	16	1796116371000000	0.007575509999924179	1	2	0	0	0	\N
85	16	1796116301000000	0.00678202999995392	1	2	0	0	0	\N
91	10	1796116371000000	0.008534230000009302	1	761	2	0	0	\N
93	14	1796116371000000	0.007182339999985743	1	2	0	0	0	\N
95	18	1796116371000000	0.008361250000007203	1	761	2	0	0	\N
96	2	1796116371000000	0.013117090000037024	1	571	3	0	0	\N
\.


--
-- Data for Name: sync_tracks; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.sync_tracks (id, connection_id, endpoint_id, kind, created_at, due_at, requested, running_since, completed_at, "interval", error, unreadable, unreadable_example) FROM stdin;
5	1	1	quick	1796115600000000	1796115600000000	f	\N	\N	0	\N	0	\N
3	3	\N	endpoints	1796115600000000	1796115610000000	f	\N	1796115600000000	10	\N	0	\N
7	3	2	quick	1796115600000000	1796115600000000	f	\N	\N	0	\N	0	\N
6	3	2	full	1796115600000000	1796115660000000	f	\N	1796115600000000	60	\N	0	\N
9	1	3	quick	1796115600000000	1796115600000000	f	\N	\N	0	\N	0	\N
1	1	\N	endpoints	1796115600000000	1796116381000000	f	\N	1796116371000000	10	\N	0	\N
4	1	1	full	1796115600000000	1796116431000000	f	\N	1796116371000000	60	\N	0	\N
11	1	4	quick	1796115730000000	1796115730000000	f	\N	\N	0	\N	0	\N
13	1	5	quick	1796115730000000	1796115730000000	f	\N	\N	0	\N	0	\N
15	1	6	quick	1796115730000000	1796115730000000	f	\N	\N	0	\N	0	\N
8	1	3	full	1796115600000000	1796116431000000	f	\N	1796116371000000	60	\N	0	\N
10	1	4	full	1796115730000000	1796116431000000	f	\N	1796116371000000	60	\N	0	\N
12	1	5	full	1796115730000000	1796116431000000	f	\N	1796116371000000	60	\N	0	\N
14	1	6	full	1796115730000000	1796116431000000	f	\N	1796116371000000	60	\N	0	\N
17	1	8	quick	1796115740000000	1796115740000000	f	\N	\N	0	\N	0	\N
19	1	9	quick	1796115740000000	1796115740000000	f	\N	\N	0	\N	0	\N
16	1	8	full	1796115740000000	1796116431000000	f	\N	1796116371000000	60	\N	0	\N
18	1	9	full	1796115740000000	1796116431000000	f	\N	1796116371000000	60	\N	0	\N
2	2	\N	endpoints	1796115600000000	1796116381000000	f	\N	1796116371000000	10	\N	0	\N
\.


--
-- Data for Name: tallies; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.tallies (grain, endpoint_id, hour, event_type, status, count) FROM stdin;
total	1	0	deposit.confirmed	delivered	1
hour	1	498921		delivered	1
detail	1	498921	deposit.confirmed	delivered	1
total	2	0	deposit.confirmed	delivered	1
hour	2	498921		delivered	1
detail	2	498921	deposit.confirmed	delivered	1
total	3	0	deposit.confirmed	dead_letter	2
hour	3	498916		dead_letter	11
detail	3	498916	deposit.confirmed	dead_letter	2
total	3	0	settlement.executed	unknown	1
hour	3	498921		unknown	1
detail	3	498921	settlement.executed	unknown	1
total	3	0	settlement.executed	dead_letter	5
detail	3	498916	settlement.executed	dead_letter	5
total	3	0	withdrawal.failed	dead_letter	2
detail	3	498916	withdrawal.failed	dead_letter	2
total	3	0	payment_intent.expired	dead_letter	2
detail	3	498916	payment_intent.expired	dead_letter	2
total	3	0	settlement.executed	pending	0
hour	3	498921		pending	0
detail	3	498921	settlement.executed	pending	0
total	3	0	settlement.executed	delivered	2
hour	3	498921		delivered	2
detail	3	498921	settlement.executed	delivered	2
total	1	0	settlement.executed	retrying	2
hour	1	498921		retrying	3
detail	1	498921	settlement.executed	retrying	2
total	1	0	withdrawal.failed	retrying	1
detail	1	498921	withdrawal.failed	retrying	1
total	3	0	withdrawal.failed	retrying	1
hour	3	498921		retrying	2
detail	3	498921	withdrawal.failed	retrying	1
total	3	0	settlement.executed	retrying	1
detail	3	498921	settlement.executed	retrying	1
total	4	0	settlement.executed	delivered	1
hour	4	498921		delivered	2
detail	4	498921	settlement.executed	delivered	1
total	4	0	withdrawal.failed	delivered	1
detail	4	498921	withdrawal.failed	delivered	1
total	5	0	withdrawal.failed	delivered	1
hour	5	498921		delivered	2
detail	5	498921	withdrawal.failed	delivered	1
total	5	0	settlement.executed	delivered	1
detail	5	498921	settlement.executed	delivered	1
total	9	0	settlement.executed	delivered	1
hour	9	498921		delivered	2
detail	9	498921	settlement.executed	delivered	1
total	9	0	withdrawal.failed	delivered	1
detail	9	498921	withdrawal.failed	delivered	1
\.


--
-- Data for Name: users; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.users (id, email, role, password_hash, created_at) FROM stdin;
1	admin@example.com	admin	$argon2id$v=19$m=8,t=1,p=1$bZSeA7XfVZ9Eoc/sIQPysA$Gux8PCTmd8eyzVw0bJTchU96URMu5B+bKWCU73CUx8k	1796115600000000
2	operator@example.com	operator	$argon2id$v=19$m=8,t=1,p=1$UAkVN/T5sD+i2HYE8PA7nA$Ri6XKuHNxji05Yaig6zrCfiwODHEycKB6uexYylXaj0	1796115600000000
3	équipe@example.com	viewer	\N	1796115600000000
\.


--
-- Name: alert_channels_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.alert_channels_id_seq', 2, true);


--
-- Name: alert_notices_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.alert_notices_id_seq', 25, true);


--
-- Name: alert_steps_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.alert_steps_id_seq', 21, true);


--
-- Name: alerts_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.alerts_id_seq', 13, true);


--
-- Name: api_tokens_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.api_tokens_id_seq', 2, true);


--
-- Name: audit_entries_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.audit_entries_id_seq', 60, true);


--
-- Name: captures_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.captures_id_seq', 3, true);


--
-- Name: chains_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.chains_id_seq', 18, true);


--
-- Name: connections_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.connections_id_seq', 3, true);


--
-- Name: cutovers_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.cutovers_id_seq', 5, true);


--
-- Name: deliveries_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.deliveries_id_seq', 27, true);


--
-- Name: dismissals_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.dismissals_id_seq', 3, true);


--
-- Name: endpoints_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.endpoints_id_seq', 11, true);


--
-- Name: events_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.events_id_seq', 3, true);


--
-- Name: job_omissions_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.job_omissions_id_seq', 1, true);


--
-- Name: jobs_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.jobs_id_seq', 6, true);


--
-- Name: operations_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.operations_id_seq', 16, true);


--
-- Name: password_tries_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.password_tries_id_seq', 1, true);


--
-- Name: suspensions_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.suspensions_id_seq', 2, true);


--
-- Name: sync_passes_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.sync_passes_id_seq', 96, true);


--
-- Name: sync_tracks_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.sync_tracks_id_seq', 19, true);


--
-- Name: users_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.users_id_seq', 4, true);


--
-- Name: alembic_version alembic_version_pkc; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);


--
-- Name: alert_channels pk_alert_channels; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.alert_channels
    ADD CONSTRAINT pk_alert_channels PRIMARY KEY (id);


--
-- Name: alert_notices pk_alert_notices; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.alert_notices
    ADD CONSTRAINT pk_alert_notices PRIMARY KEY (id);


--
-- Name: alert_rules pk_alert_rules; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.alert_rules
    ADD CONSTRAINT pk_alert_rules PRIMARY KEY (rule);


--
-- Name: alert_steps pk_alert_steps; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.alert_steps
    ADD CONSTRAINT pk_alert_steps PRIMARY KEY (id);


--
-- Name: alert_watches pk_alert_watches; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.alert_watches
    ADD CONSTRAINT pk_alert_watches PRIMARY KEY (connection_id);


--
-- Name: alerts pk_alerts; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT pk_alerts PRIMARY KEY (id);


--
-- Name: api_tokens pk_api_tokens; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.api_tokens
    ADD CONSTRAINT pk_api_tokens PRIMARY KEY (id);


--
-- Name: attempts pk_attempts; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT pk_attempts PRIMARY KEY (delivery_id, number);


--
-- Name: audit_entries pk_audit_entries; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.audit_entries
    ADD CONSTRAINT pk_audit_entries PRIMARY KEY (id);


--
-- Name: budgets pk_budgets; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.budgets
    ADD CONSTRAINT pk_budgets PRIMARY KEY (connection_id);


--
-- Name: call_counts pk_call_counts; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.call_counts
    ADD CONSTRAINT pk_call_counts PRIMARY KEY (connection_id, outcome);


--
-- Name: captures pk_captures; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.captures
    ADD CONSTRAINT pk_captures PRIMARY KEY (id);


--
-- Name: chain_tallies pk_chain_tallies; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chain_tallies
    ADD CONSTRAINT pk_chain_tallies PRIMARY KEY (endpoint_id, state, cause, event_type);


--
-- Name: chains pk_chains; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chains
    ADD CONSTRAINT pk_chains PRIMARY KEY (id);


--
-- Name: connections pk_connections; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.connections
    ADD CONSTRAINT pk_connections PRIMARY KEY (id);


--
-- Name: cutovers pk_cutovers; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.cutovers
    ADD CONSTRAINT pk_cutovers PRIMARY KEY (id);


--
-- Name: deliveries pk_deliveries; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT pk_deliveries PRIMARY KEY (id);


--
-- Name: dismissals pk_dismissals; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.dismissals
    ADD CONSTRAINT pk_dismissals PRIMARY KEY (id);


--
-- Name: endpoints pk_endpoints; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.endpoints
    ADD CONSTRAINT pk_endpoints PRIMARY KEY (id);


--
-- Name: errors pk_errors; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.errors
    ADD CONSTRAINT pk_errors PRIMARY KEY (id);


--
-- Name: event_keys pk_event_keys; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.event_keys
    ADD CONSTRAINT pk_event_keys PRIMARY KEY (value, event_id);


--
-- Name: events pk_events; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.events
    ADD CONSTRAINT pk_events PRIMARY KEY (id);


--
-- Name: heartbeats pk_heartbeats; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.heartbeats
    ADD CONSTRAINT pk_heartbeats PRIMARY KEY (id);


--
-- Name: installation pk_installation; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.installation
    ADD CONSTRAINT pk_installation PRIMARY KEY (id);


--
-- Name: job_items pk_job_items; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.job_items
    ADD CONSTRAINT pk_job_items PRIMARY KEY (job_id, target_id);


--
-- Name: job_lanes pk_job_lanes; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.job_lanes
    ADD CONSTRAINT pk_job_lanes PRIMARY KEY (job_id, endpoint_id);


--
-- Name: job_omissions pk_job_omissions; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.job_omissions
    ADD CONSTRAINT pk_job_omissions PRIMARY KEY (id);


--
-- Name: jobs pk_jobs; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT pk_jobs PRIMARY KEY (id);


--
-- Name: leases pk_leases; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.leases
    ADD CONSTRAINT pk_leases PRIMARY KEY (name);


--
-- Name: operations pk_operations; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.operations
    ADD CONSTRAINT pk_operations PRIMARY KEY (id);


--
-- Name: password_links pk_password_links; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.password_links
    ADD CONSTRAINT pk_password_links PRIMARY KEY (fingerprint);


--
-- Name: password_tries pk_password_tries; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.password_tries
    ADD CONSTRAINT pk_password_tries PRIMARY KEY (id);


--
-- Name: sessions pk_sessions; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT pk_sessions PRIMARY KEY (fingerprint);


--
-- Name: suspensions pk_suspensions; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.suspensions
    ADD CONSTRAINT pk_suspensions PRIMARY KEY (id);


--
-- Name: sync_passes pk_sync_passes; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sync_passes
    ADD CONSTRAINT pk_sync_passes PRIMARY KEY (id);


--
-- Name: sync_tracks pk_sync_tracks; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sync_tracks
    ADD CONSTRAINT pk_sync_tracks PRIMARY KEY (id);


--
-- Name: tallies pk_tallies; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.tallies
    ADD CONSTRAINT pk_tallies PRIMARY KEY (grain, endpoint_id, hour, event_type, status);


--
-- Name: users pk_users; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.users
    ADD CONSTRAINT pk_users PRIMARY KEY (id);


--
-- Name: api_tokens uq_api_tokens_fingerprint; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.api_tokens
    ADD CONSTRAINT uq_api_tokens_fingerprint UNIQUE (fingerprint);


--
-- Name: api_tokens uq_api_tokens_name; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.api_tokens
    ADD CONSTRAINT uq_api_tokens_name UNIQUE (name);


--
-- Name: captures uq_captures_token; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.captures
    ADD CONSTRAINT uq_captures_token UNIQUE (token);


--
-- Name: chains uq_chains_provider_id_connection_id; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chains
    ADD CONSTRAINT uq_chains_provider_id_connection_id UNIQUE (provider_id, connection_id);


--
-- Name: connections uq_connections_name; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.connections
    ADD CONSTRAINT uq_connections_name UNIQUE (name);


--
-- Name: connections uq_connections_provider_base_url_account; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.connections
    ADD CONSTRAINT uq_connections_provider_base_url_account UNIQUE (provider, base_url, account);


--
-- Name: deliveries uq_deliveries_provider_id_connection_id; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT uq_deliveries_provider_id_connection_id UNIQUE (provider_id, connection_id);


--
-- Name: endpoints uq_endpoints_provider_id_connection_id; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.endpoints
    ADD CONSTRAINT uq_endpoints_provider_id_connection_id UNIQUE (provider_id, connection_id);


--
-- Name: events uq_events_provider_id_connection_id_digest; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.events
    ADD CONSTRAINT uq_events_provider_id_connection_id_digest UNIQUE (provider_id, connection_id, digest);


--
-- Name: sync_tracks uq_sync_tracks_endpoint_id_kind; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sync_tracks
    ADD CONSTRAINT uq_sync_tracks_endpoint_id_kind UNIQUE (endpoint_id, kind);


--
-- Name: users uq_users_email; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.users
    ADD CONSTRAINT uq_users_email UNIQUE (email);


--
-- Name: ix_alert_notices_alert_id; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_alert_notices_alert_id ON public.alert_notices USING btree (alert_id);


--
-- Name: ix_alert_notices_waiting; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_alert_notices_waiting ON public.alert_notices USING btree (channel_id) WHERE (sent_at IS NULL);


--
-- Name: ix_alert_steps_alert_id; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_alert_steps_alert_id ON public.alert_steps USING btree (alert_id);


--
-- Name: ix_alerts_connection_id_rule_subject_resolved_at; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_alerts_connection_id_rule_subject_resolved_at ON public.alerts USING btree (connection_id, rule, subject, resolved_at);


--
-- Name: ix_alerts_resolved_at; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_alerts_resolved_at ON public.alerts USING btree (resolved_at);


--
-- Name: ix_audit_entries_action_at; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_audit_entries_action_at ON public.audit_entries USING btree (action, at);


--
-- Name: ix_audit_entries_actor_at; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_audit_entries_actor_at ON public.audit_entries USING btree (actor, at);


--
-- Name: ix_audit_entries_at; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_audit_entries_at ON public.audit_entries USING btree (at);


--
-- Name: ix_chains_by_cause; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_chains_by_cause ON public.chains USING btree (endpoint_id, state, cause, occurred_at);


--
-- Name: ix_chains_by_failure; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_chains_by_failure ON public.chains USING btree (endpoint_id, state, cause, failed_at);


--
-- Name: ix_chains_by_type; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_chains_by_type ON public.chains USING btree (endpoint_id, state, event_type, occurred_at);


--
-- Name: ix_chains_head_id; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_chains_head_id ON public.chains USING btree (head_id);


--
-- Name: ix_chains_without_root; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_chains_without_root ON public.chains USING btree (endpoint_id) WHERE root_missing;


--
-- Name: ix_deliveries_by_error; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_deliveries_by_error ON public.deliveries USING btree (error_id, created_at) WHERE (error_id IS NOT NULL);


--
-- Name: ix_deliveries_by_facets; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_deliveries_by_facets ON public.deliveries USING btree (endpoint_id, status, event_type, created_at);


--
-- Name: ix_deliveries_by_failure; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_deliveries_by_failure ON public.deliveries USING btree (endpoint_id, failed_at) WHERE (failed_at IS NOT NULL);


--
-- Name: ix_deliveries_by_root; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_deliveries_by_root ON public.deliveries USING btree (root_id) WHERE (root_id IS NOT NULL);


--
-- Name: ix_deliveries_by_time; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_deliveries_by_time ON public.deliveries USING btree (connection_id, created_at);


--
-- Name: ix_errors_cause; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_errors_cause ON public.errors USING btree (cause);


--
-- Name: ix_event_keys_event_id; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_event_keys_event_id ON public.event_keys USING btree (event_id);


--
-- Name: ix_events_by_arrival; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_events_by_arrival ON public.events USING btree (capture_id, received_at);


--
-- Name: ix_events_by_standing; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_events_by_standing ON public.events USING btree (standing, connection_id);


--
-- Name: ix_events_by_time; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_events_by_time ON public.events USING btree (connection_id, occurred_at);


--
-- Name: ix_events_by_type; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_events_by_type ON public.events USING btree (connection_id, event_type, occurred_at);


--
-- Name: ix_job_items_job_id_stage_occurred_at_target_id; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_job_items_job_id_stage_occurred_at_target_id ON public.job_items USING btree (job_id, stage, occurred_at, target_id);


--
-- Name: ix_job_items_operation_id; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_job_items_operation_id ON public.job_items USING btree (operation_id);


--
-- Name: ix_job_omissions_job_id; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_job_omissions_job_id ON public.job_omissions USING btree (job_id);


--
-- Name: ix_jobs_created_at; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_jobs_created_at ON public.jobs USING btree (created_at);


--
-- Name: ix_jobs_state; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_jobs_state ON public.jobs USING btree (state);


--
-- Name: ix_operations_state_kind; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_operations_state_kind ON public.operations USING btree (state, kind);


--
-- Name: ix_operations_target; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_operations_target ON public.operations USING btree (target);


--
-- Name: ix_password_tries_at; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_password_tries_at ON public.password_tries USING btree (at);


--
-- Name: ix_sessions_user_id; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_sessions_user_id ON public.sessions USING btree (user_id);


--
-- Name: ix_sync_passes_track_id; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_sync_passes_track_id ON public.sync_passes USING btree (track_id);


--
-- Name: uq_alerts_open; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX uq_alerts_open ON public.alerts USING btree (connection_id, rule, subject) WHERE (resolved_at IS NULL);


--
-- Name: uq_captures_on; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX uq_captures_on ON public.captures USING btree (connection_id) WHERE (stopped_at IS NULL);


--
-- Name: uq_cutovers_open; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX uq_cutovers_open ON public.cutovers USING btree (endpoint_id) WHERE (closed_at IS NULL);


--
-- Name: uq_operations_held_slot; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX uq_operations_held_slot ON public.operations USING btree (slot, kind, connection_id) WHERE holds;


--
-- Name: uq_suspensions_ongoing; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX uq_suspensions_ongoing ON public.suspensions USING btree (endpoint_id) WHERE (ended_by IS NULL);


--
-- Name: uq_sync_tracks_list; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX uq_sync_tracks_list ON public.sync_tracks USING btree (connection_id) WHERE (endpoint_id IS NULL);


--
-- Name: alert_channels fk_alert_channels_connection_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.alert_channels
    ADD CONSTRAINT fk_alert_channels_connection_id FOREIGN KEY (connection_id) REFERENCES public.connections(id);


--
-- Name: alert_notices fk_alert_notices_alert_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.alert_notices
    ADD CONSTRAINT fk_alert_notices_alert_id FOREIGN KEY (alert_id) REFERENCES public.alerts(id);


--
-- Name: alert_notices fk_alert_notices_channel_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.alert_notices
    ADD CONSTRAINT fk_alert_notices_channel_id FOREIGN KEY (channel_id) REFERENCES public.alert_channels(id) ON DELETE CASCADE;


--
-- Name: alert_steps fk_alert_steps_alert_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.alert_steps
    ADD CONSTRAINT fk_alert_steps_alert_id FOREIGN KEY (alert_id) REFERENCES public.alerts(id);


--
-- Name: alert_watches fk_alert_watches_connection_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.alert_watches
    ADD CONSTRAINT fk_alert_watches_connection_id FOREIGN KEY (connection_id) REFERENCES public.connections(id);


--
-- Name: alerts fk_alerts_connection_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT fk_alerts_connection_id FOREIGN KEY (connection_id) REFERENCES public.connections(id);


--
-- Name: attempts fk_attempts_delivery_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT fk_attempts_delivery_id FOREIGN KEY (delivery_id) REFERENCES public.deliveries(id);


--
-- Name: attempts fk_attempts_error_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT fk_attempts_error_id FOREIGN KEY (error_id) REFERENCES public.errors(id);


--
-- Name: audit_entries fk_audit_entries_connection_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.audit_entries
    ADD CONSTRAINT fk_audit_entries_connection_id FOREIGN KEY (connection_id) REFERENCES public.connections(id) ON DELETE SET NULL;


--
-- Name: budgets fk_budgets_connection_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.budgets
    ADD CONSTRAINT fk_budgets_connection_id FOREIGN KEY (connection_id) REFERENCES public.connections(id) ON DELETE CASCADE;


--
-- Name: call_counts fk_call_counts_connection_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.call_counts
    ADD CONSTRAINT fk_call_counts_connection_id FOREIGN KEY (connection_id) REFERENCES public.connections(id) ON DELETE CASCADE;


--
-- Name: captures fk_captures_call_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.captures
    ADD CONSTRAINT fk_captures_call_id FOREIGN KEY (call_id) REFERENCES public.operations(id);


--
-- Name: captures fk_captures_connection_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.captures
    ADD CONSTRAINT fk_captures_connection_id FOREIGN KEY (connection_id) REFERENCES public.connections(id);


--
-- Name: captures fk_captures_endpoint_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.captures
    ADD CONSTRAINT fk_captures_endpoint_id FOREIGN KEY (endpoint_id) REFERENCES public.endpoints(id);


--
-- Name: captures fk_captures_secret_call_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.captures
    ADD CONSTRAINT fk_captures_secret_call_id FOREIGN KEY (secret_call_id) REFERENCES public.operations(id);


--
-- Name: chain_tallies fk_chain_tallies_endpoint_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chain_tallies
    ADD CONSTRAINT fk_chain_tallies_endpoint_id FOREIGN KEY (endpoint_id) REFERENCES public.endpoints(id);


--
-- Name: chains fk_chains_connection_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chains
    ADD CONSTRAINT fk_chains_connection_id FOREIGN KEY (connection_id) REFERENCES public.connections(id);


--
-- Name: chains fk_chains_dismissal_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chains
    ADD CONSTRAINT fk_chains_dismissal_id FOREIGN KEY (dismissal_id) REFERENCES public.dismissals(id);


--
-- Name: chains fk_chains_endpoint_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chains
    ADD CONSTRAINT fk_chains_endpoint_id FOREIGN KEY (endpoint_id) REFERENCES public.endpoints(id);


--
-- Name: chains fk_chains_error_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chains
    ADD CONSTRAINT fk_chains_error_id FOREIGN KEY (error_id) REFERENCES public.errors(id);


--
-- Name: chains fk_chains_head_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chains
    ADD CONSTRAINT fk_chains_head_id FOREIGN KEY (head_id) REFERENCES public.deliveries(id);


--
-- Name: chains fk_chains_latest_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chains
    ADD CONSTRAINT fk_chains_latest_id FOREIGN KEY (latest_id) REFERENCES public.deliveries(id);


--
-- Name: cutovers fk_cutovers_connection_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.cutovers
    ADD CONSTRAINT fk_cutovers_connection_id FOREIGN KEY (connection_id) REFERENCES public.connections(id);


--
-- Name: cutovers fk_cutovers_earlier_call_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.cutovers
    ADD CONSTRAINT fk_cutovers_earlier_call_id FOREIGN KEY (earlier_call_id) REFERENCES public.operations(id);


--
-- Name: cutovers fk_cutovers_endpoint_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.cutovers
    ADD CONSTRAINT fk_cutovers_endpoint_id FOREIGN KEY (endpoint_id) REFERENCES public.endpoints(id);


--
-- Name: cutovers fk_cutovers_last_try_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.cutovers
    ADD CONSTRAINT fk_cutovers_last_try_id FOREIGN KEY (last_try_id) REFERENCES public.operations(id);


--
-- Name: cutovers fk_cutovers_secret_call_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.cutovers
    ADD CONSTRAINT fk_cutovers_secret_call_id FOREIGN KEY (secret_call_id) REFERENCES public.operations(id);


--
-- Name: deliveries fk_deliveries_connection_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT fk_deliveries_connection_id FOREIGN KEY (connection_id) REFERENCES public.connections(id);


--
-- Name: deliveries fk_deliveries_endpoint_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT fk_deliveries_endpoint_id FOREIGN KEY (endpoint_id) REFERENCES public.endpoints(id);


--
-- Name: deliveries fk_deliveries_error_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT fk_deliveries_error_id FOREIGN KEY (error_id) REFERENCES public.errors(id);


--
-- Name: endpoints fk_endpoints_connection_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.endpoints
    ADD CONSTRAINT fk_endpoints_connection_id FOREIGN KEY (connection_id) REFERENCES public.connections(id);


--
-- Name: event_keys fk_event_keys_event_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.event_keys
    ADD CONSTRAINT fk_event_keys_event_id FOREIGN KEY (event_id) REFERENCES public.events(id) ON DELETE CASCADE;


--
-- Name: events fk_events_capture_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.events
    ADD CONSTRAINT fk_events_capture_id FOREIGN KEY (capture_id) REFERENCES public.captures(id);


--
-- Name: events fk_events_connection_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.events
    ADD CONSTRAINT fk_events_connection_id FOREIGN KEY (connection_id) REFERENCES public.connections(id);


--
-- Name: job_items fk_job_items_endpoint_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.job_items
    ADD CONSTRAINT fk_job_items_endpoint_id FOREIGN KEY (endpoint_id) REFERENCES public.endpoints(id);


--
-- Name: job_items fk_job_items_job_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.job_items
    ADD CONSTRAINT fk_job_items_job_id FOREIGN KEY (job_id) REFERENCES public.jobs(id) ON DELETE CASCADE;


--
-- Name: job_items fk_job_items_operation_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.job_items
    ADD CONSTRAINT fk_job_items_operation_id FOREIGN KEY (operation_id) REFERENCES public.operations(id);


--
-- Name: job_items fk_job_items_target_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.job_items
    ADD CONSTRAINT fk_job_items_target_id FOREIGN KEY (target_id) REFERENCES public.deliveries(id);


--
-- Name: job_lanes fk_job_lanes_endpoint_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.job_lanes
    ADD CONSTRAINT fk_job_lanes_endpoint_id FOREIGN KEY (endpoint_id) REFERENCES public.endpoints(id);


--
-- Name: job_lanes fk_job_lanes_job_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.job_lanes
    ADD CONSTRAINT fk_job_lanes_job_id FOREIGN KEY (job_id) REFERENCES public.jobs(id) ON DELETE CASCADE;


--
-- Name: job_omissions fk_job_omissions_job_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.job_omissions
    ADD CONSTRAINT fk_job_omissions_job_id FOREIGN KEY (job_id) REFERENCES public.jobs(id) ON DELETE CASCADE;


--
-- Name: jobs fk_jobs_connection_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT fk_jobs_connection_id FOREIGN KEY (connection_id) REFERENCES public.connections(id);


--
-- Name: jobs fk_jobs_dismissal_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT fk_jobs_dismissal_id FOREIGN KEY (dismissal_id) REFERENCES public.dismissals(id);


--
-- Name: operations fk_operations_connection_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.operations
    ADD CONSTRAINT fk_operations_connection_id FOREIGN KEY (connection_id) REFERENCES public.connections(id);


--
-- Name: password_links fk_password_links_user_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.password_links
    ADD CONSTRAINT fk_password_links_user_id FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;


--
-- Name: sessions fk_sessions_user_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT fk_sessions_user_id FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;


--
-- Name: suspensions fk_suspensions_endpoint_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.suspensions
    ADD CONSTRAINT fk_suspensions_endpoint_id FOREIGN KEY (endpoint_id) REFERENCES public.endpoints(id);


--
-- Name: sync_passes fk_sync_passes_track_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sync_passes
    ADD CONSTRAINT fk_sync_passes_track_id FOREIGN KEY (track_id) REFERENCES public.sync_tracks(id);


--
-- Name: sync_tracks fk_sync_tracks_connection_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sync_tracks
    ADD CONSTRAINT fk_sync_tracks_connection_id FOREIGN KEY (connection_id) REFERENCES public.connections(id);


--
-- Name: sync_tracks fk_sync_tracks_endpoint_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sync_tracks
    ADD CONSTRAINT fk_sync_tracks_endpoint_id FOREIGN KEY (endpoint_id) REFERENCES public.endpoints(id);


--
-- Name: tallies fk_tallies_endpoint_id; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.tallies
    ADD CONSTRAINT fk_tallies_endpoint_id FOREIGN KEY (endpoint_id) REFERENCES public.endpoints(id);


--
-- PostgreSQL database dump complete
--


