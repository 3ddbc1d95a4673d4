BEGIN TRANSACTION;
CREATE TABLE accounts (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	name TEXT NOT NULL, 
	org_id TEXT NOT NULL, 
	provider TEXT NOT NULL, 
	provider_account_id TEXT, 
	rank BIGINT NOT NULL, 
	since BIGINT NOT NULL, 
	updated_at BIGINT NOT NULL, 
	updated_by TEXT NOT NULL, until BIGINT, 
	PRIMARY KEY (id)
);
INSERT INTO "accounts" VALUES('04365a7a68f72c22bb71995154826e29','acme',1,'main','acme','openai',NULL,0,0,1770724800000,'key:admin:acme:',NULL);
CREATE TABLE amendments (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	cost BIGINT, 
	tokens BIGINT, 
	compute_ms BIGINT, 
	reservation_id TEXT, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	goal_id TEXT, 
	task_id TEXT, 
	billing_account TEXT, 
	price TEXT, 
	same_call_as TEXT, 
	corrected BOOLEAN NOT NULL, tags TEXT, 
	PRIMARY KEY (id), 
	CONSTRAINT amendments_never_negative CHECK (cost >= 0 AND tokens >= 0 AND compute_ms >= 0)
);
INSERT INTO "amendments" VALUES('9f0b0eaa86cd6104f729cea7ae8b501b','acme',26,0,0,NULL,NULL,'acme/lab','researcher',NULL,NULL,NULL,NULL,'9f0b0eaa86cdfc532ca7f3174d2e429f',0,NULL);
INSERT INTO "amendments" VALUES('9667c6eb95c4fcdc9733bfa27a196039','acme',27,170000000,17,NULL,NULL,'acme','researcher',NULL,NULL,NULL,NULL,NULL,0,NULL);
INSERT INTO "amendments" VALUES('6a2979d0c9aec1d022257600fbc2f95e','acme',28,2000000,500,NULL,NULL,'acme','researcher',NULL,NULL,NULL,NULL,NULL,1,NULL);
CREATE TABLE archive_files (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	format BIGINT NOT NULL, 
	step BIGINT NOT NULL, 
	lines BIGINT NOT NULL, 
	size BIGINT NOT NULL, 
	sha256 TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "archive_files" VALUES('events/before-2026-02-12-acme-0b32bdf0876c.jsonl.gz','acme',1,2,1,442,'ca1052797499cfb3b196c3f25317e0a64ad7e523d3ef0d863e822ee5a3f962a4');
INSERT INTO "archive_files" VALUES('postings/before-2026-02-12-acme-5c1afb8d4925.jsonl.gz','acme',1,2,1,367,'072dd7c1c56eff901196238df6f5ca786a29068eafc6ce2c4e1920bcae82684b');
INSERT INTO "archive_files" VALUES('reservations/before-2026-02-12-acme-7818aa755d17.jsonl.gz','acme',1,2,1,443,'818e439eda4d025a24cc99fde58f4ff6f149b461f46d69e621a8039905f0b3b9');
INSERT INTO "archive_files" VALUES('journal/before-2026-02-12-acme-1861db1bdd1c.jsonl.gz','acme',1,2,13,3315,'15aa9b5bcf4dc12e9833130d1d58be9e3d9889af237f90d0360a64803aab2ac2');
INSERT INTO "archive_files" VALUES('tasks/before-2026-02-12-acme-facd87e4da5d.jsonl.gz','acme',1,3,12,3310,'2a55a729952d3ddf0aec791ceff052b33109647ad168cd7cc11e575b98984f06');
CREATE TABLE archived_ids (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	PRIMARY KEY (id)
)
 WITHOUT ROWID

;
INSERT INTO "archived_ids" VALUES('13afbb77bb41ff58','acme');
INSERT INTO "archived_ids" VALUES('431d7885ca673967','acme');
INSERT INTO "archived_ids" VALUES('589076c01e2251b6','acme');
INSERT INTO "archived_ids" VALUES('6a3002f84a3a1993','acme');
INSERT INTO "archived_ids" VALUES('7eb88e3e7ee0564c','acme');
INSERT INTO "archived_ids" VALUES('875e521c9c98e5d4','acme');
INSERT INTO "archived_ids" VALUES('ba9f676c90b2f9bd','acme');
INSERT INTO "archived_ids" VALUES('d30104fbd37c4ab6','acme');
INSERT INTO "archived_ids" VALUES('ddd040cc52482edb','acme');
INSERT INTO "archived_ids" VALUES('f09313b4d81e6b2e','acme');
INSERT INTO "archived_ids" VALUES('f478959456efa551','acme');
CREATE TABLE archives (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	archived_before BIGINT NOT NULL, 
	counted_since BIGINT NOT NULL, 
	steps BIGINT NOT NULL, 
	signed_steps BIGINT NOT NULL, 
	entries BIGINT NOT NULL, 
	newest_posting BIGINT NOT NULL, 
	carried_hash TEXT NOT NULL, 
	last_hash TEXT, 
	checkpoint TEXT, 
	lost TEXT, 
	task_series TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "archives" VALUES('acme','acme',22,1770854400000,1770854400000,3,3,13,2,'e528aa87bff33a6bd724fe7fedcdaa82fce673fe6ff835e1aa0126028019ca56837de3496e9fad0aeec6aac225588a495f24b0340213a93313ebbd27a190e741b6eefc6fef4ca7f32d8f4056bc8720a702fd328f247745749c6a01701b53ed2c189544a7f397235fd433b1123907e441d3b4c51703a96b7b976e8f83bb59694e12590676826a145fa6e8f3d241e94bdeeab951d19959bc2213b961c4020dd1132a2a4ca55561bececf6e6377531df8dc5e68f6a4c7e6f8757693b2de2d4d52e9baaf013ab1c1a50c032d6568afa676a4541ad11fa3be4783ea6b012061cc573a3e9e467b8ee7134644f78b79d5b513f432dc2b4cdffffd087dae6133e30582c15225db295bd07d8d05d00f2d00f51360b87800a5e225f8fc342ddaad03807235df9b0dd739c1ffe0e120338faeeeb6659a5f51d6b647e8288b4016555425c864cbf62cf4f9fb805e1b5b81dbc97992da8cadaeae2d90199db57c948fbe72c185fd0d5e80704d421feb24451f967dcc70f97a6eebf9fee1226687e71023dad1ee','85df0721834d517ab6a87f6e58e37c1df9ad3777cdb77b538f131e46791647c5','eyJhbGciOiJFUzI1NiIsImtpZCI6IjV6R3Jfd0NRb1YwX3pPWDFPamFnT2lMWEswQmpaYTkwbWYzWkt6QmlNZWsiLCJ0eXAiOiJKT1NFIn0.eyJhcmNoaXZlZF9iZWZvcmUiOiIyMDI2LTAyLTEyVDAwOjAwOjAwLjAwMFoiLCJiYWxhbmNlc19oYXNoIjoiZTRiMjc2NmZkYWE2MzI3NmQyNGM3NDE1YWYzZjQyYTE2NzdhNzk0NWI3NWIwZjAxNjc4MmYxZWY2YTUxYTI0ZCIsImZpbGVzIjpbeyJmb3JtYXQiOjEsImxpbmVzIjoxLCJwYXRoIjoiZXZlbnRzL2JlZm9yZS0yMDI2LTAyLTEyLWFjbWUtMGIzMmJkZjA4NzZjLmpzb25sLmd6Iiwic2hhMjU2IjoiY2ExMDUyNzk3NDk5Y2ZiM2IxOTZjM2YyNTMxN2UwYTY0YWQ3ZTUyM2QzZWYwZDg2M2U4MjJlZTVhM2Y5NjJhNCIsInNpemUiOjQ0Mn0seyJmb3JtYXQiOjEsImxpbmVzIjoxMywicGF0aCI6ImpvdXJuYWwvYmVmb3JlLTIwMjYtMDItMTItYWNtZS0xODYxZGIxYmRkMWMuanNvbmwuZ3oiLCJzaGEyNTYiOiIxNWFhOWI1YmNmNGRjMTJlOTgzMzEzMGQxZDU4YmU5ZTNkOTg4OWFmMjM3ZjkwZDAzNjBhNjQ4MDNhYWIyYWMyIiwic2l6ZSI6MzMxNX0seyJmb3JtYXQiOjEsImxpbmVzIjoxLCJwYXRoIjoicG9zdGluZ3MvYmVmb3JlLTIwMjYtMDItMTItYWNtZS01YzFhZmI4ZDQ5MjUuanNvbmwuZ3oiLCJzaGEyNTYiOiIwNzJkZDdjMWM1NmVmZjkwMTE5NjIzOGRmNmY1Y2E3ODZhMjkwNjhlYWZjNmNlMmM0ZTE5MjBiY2FlODI2ODRiIiwic2l6ZSI6MzY3fSx7ImZvcm1hdCI6MSwibGluZXMiOjEsInBhdGgiOiJyZXNlcnZhdGlvbnMvYmVmb3JlLTIwMjYtMDItMTItYWNtZS03ODE4YWE3NTVkMTcuanNvbmwuZ3oiLCJzaGEyNTYiOiI4MThlNDM5ZWRhNGQwMjVhMjRjYzk5ZmRlNThmNGZmNmYxNDliNDYxZjQ2ZDY5ZTYyMWE4MDM5OTA1ZjBiM2I5Iiwic2l6ZSI6NDQzfSx7ImZvcm1hdCI6MSwibGluZXMiOjEyLCJwYXRoIjoidGFza3MvYmVmb3JlLTIwMjYtMDItMTItYWNtZS1mYWNkODdlNGRhNWQuanNvbmwuZ3oiLCJzaGEyNTYiOiIyYTU1YTcyOTk1MmQzZGRmMGFlYzc5MWNlZmYwNTJiMzMxMDk2NDdhZDE2OGNkN2NjMTFlNTc1Yjk4OTg0ZjA2Iiwic2l6ZSI6MzMxMH1dLCJoZWFkIjp7Imhhc2giOiIyMzg0MzY1YzU1YzIzM2Y2NjlmOGY5NWM3YTU1MTM0NGJhYmUzMGVkNmQ3OGRjMWFhY2QzYmQ4YjMyZWUyM2U1Iiwic2VxdWVuY2UiOjIxfSwiaXNzdWVkX2F0IjoiMjAyNi0wMy0wMlQxMjowMDowMC4wMDBaIiwiam91cm5hbCI6ImFjbWUiLCJsYXN0X2FyY2hpdmVkIjp7Imhhc2giOiI4NWRmMDcyMTgzNGQ1MTdhYjZhODdmNmU1OGUzN2MxZGY5YWQzNzc3Y2RiNzdiNTM4ZjEzMWU0Njc5MTY0N2M1Iiwic2VxdWVuY2UiOjEzfSwidHlwZSI6ImFyY2hpdmUiLCJ2ZXJzaW9uIjozfQ.U9v-7yp-95t53mkU8Or8DOyRtw5NRoFbuZeyYz71DBLpepFKfXp9pULxVPKBHpzLndt3Oll6AQ-zQj9kXTOAcg','{"detail":1770724800001,"tag:customer":0}','{"2e2ea7e7ec2154dcbc32880940635d0b":0}');
CREATE TABLE billed_days (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	account_id TEXT NOT NULL, 
	ends_at BIGINT NOT NULL, 
	reconciliation_id TEXT NOT NULL, bills TEXT, balance TEXT, adjustments TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "billed_days" VALUES('ace052b4a8cc3a7cd5439c2aa381f7a0','acme',17,'04365a7a68f72c22bb71995154826e29',1770768000000,'rec_19c7aebce00c7145a25acc05e4e4c9166','[{"billed":[{"cost":7000000000}],"entry":17,"reconciliation_id":"rec_19c7aebce00c7145a25acc05e4e4c9166"}]','{"began":17,"by_model":false,"covered":[{"cost":6000000000,"group":{"first_day":1770681600000,"last_day":1770681600000,"provider":"openai"}}],"late":[],"unreported":1000000000}','[{"against":[],"cost":1000000000,"provider":"openai"}]');
INSERT INTO "billed_days" VALUES('609783d844047fab8079fe545da7bc6d','acme',17,'04365a7a68f72c22bb71995154826e29',1770854400000,'rec_19c7aebce00c7145a25acc05e4e4c9166','[{"billed":[],"entry":17,"reconciliation_id":"rec_19c7aebce00c7145a25acc05e4e4c9166"}]','{"began":17,"by_model":false,"covered":[],"late":[],"unreported":0}',NULL);
INSERT INTO "billed_days" VALUES('0a97b9b9bf22fac2ddaf15311dc6414d','acme',17,'04365a7a68f72c22bb71995154826e29',1770940800000,'rec_19c7aebce00c7145a25acc05e4e4c9166','[{"billed":[],"entry":17,"reconciliation_id":"rec_19c7aebce00c7145a25acc05e4e4c9166"}]','{"began":17,"by_model":false,"covered":[],"late":[],"unreported":0}',NULL);
INSERT INTO "billed_days" VALUES('ab1fbf94a09578bb5934ce869e281c2d','acme',17,'04365a7a68f72c22bb71995154826e29',1771027200000,'rec_19c7aebce00c7145a25acc05e4e4c9166','[{"billed":[],"entry":17,"reconciliation_id":"rec_19c7aebce00c7145a25acc05e4e4c9166"}]','{"began":17,"by_model":false,"covered":[],"late":[],"unreported":0}',NULL);
INSERT INTO "billed_days" VALUES('ccdc0515855fc6d35b1bd754ec0bd087','acme',17,'04365a7a68f72c22bb71995154826e29',1771113600000,'rec_19c7aebce00c7145a25acc05e4e4c9166','[{"billed":[],"entry":17,"reconciliation_id":"rec_19c7aebce00c7145a25acc05e4e4c9166"}]','{"began":17,"by_model":false,"covered":[],"late":[],"unreported":0}',NULL);
INSERT INTO "billed_days" VALUES('3a2410501adef8fa203abc79fd76f228','acme',17,'04365a7a68f72c22bb71995154826e29',1771200000000,'rec_19c7aebce00c7145a25acc05e4e4c9166','[{"billed":[],"entry":17,"reconciliation_id":"rec_19c7aebce00c7145a25acc05e4e4c9166"}]','{"began":17,"by_model":false,"covered":[],"late":[],"unreported":0}',NULL);
INSERT INTO "billed_days" VALUES('8583749e5ebd68e66105c6dbc6150411','acme',23,'04365a7a68f72c22bb71995154826e29',1771286400000,'rec_19c7aebce00c7145a25acc05e4e4c9166','[{"billed":[{"cost":1500000000}],"entry":17,"reconciliation_id":"rec_19c7aebce00c7145a25acc05e4e4c9166"}]','{"began":17,"by_model":false,"covered":[{"cost":1000000000,"group":{"first_day":1771200000000,"last_day":1771200000000,"provider":"openai"}}],"late":[{"cost":250000000,"group":{"first_day":1771200000000,"last_day":1771200000000,"provider":"openai"}}],"unreported":500000000}','[{"against":[{"cost":250000000,"group":{"first_day":1771200000000,"last_day":1771200000000,"provider":"openai"}}],"cost":250000000,"provider":"openai"}]');
CREATE TABLE bookmarks (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	reader TEXT NOT NULL, 
	sequence BIGINT NOT NULL, 
	due_at BIGINT NOT NULL, 
	failures BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE "books" (
	book TEXT NOT NULL, 
	clock BIGINT NOT NULL, 
	entries BIGINT NOT NULL, 
	last_hash TEXT, 
	facts BIGINT NOT NULL, 
	letters BIGINT NOT NULL, 
	next_deadline BIGINT, 
	billed_until BIGINT, 
	rules_stamp TEXT, 
	cost BIGINT NOT NULL, 
	tokens BIGINT NOT NULL, 
	compute_ms BIGINT NOT NULL, 
	revision TEXT NOT NULL, 
	rebuild TEXT, archived_before BIGINT, counted_since BIGINT, 
	PRIMARY KEY (book)
);
INSERT INTO "books" VALUES('default',1772452800000,2,'78a755d7d9c3789984d642bcb1f221b255bfaded948731b475254cd07519a4ef',0,0,NULL,NULL,NULL,0,0,0,'0002',NULL,NULL,NULL);
INSERT INTO "books" VALUES('acme',1772452800000,42,'40f156b053ad36ce8fec4688f382861d85fbccca4550978df1518e8b57803931',93,4,1772452860000,1771286400000,'rules_19cae6b66001affea8e1db0f061cddba6',10505500100,1657,0,'0002',NULL,1770854400000,1770854400000);
CREATE TABLE breakdown_rollups (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	cost BIGINT NOT NULL, 
	tokens BIGINT NOT NULL, 
	compute_ms BIGINT NOT NULL, 
	events BIGINT NOT NULL, 
	errors BIGINT NOT NULL, 
	unpriced_events BIGINT NOT NULL, 
	unpriced_commits BIGINT NOT NULL, 
	estimated_cost BIGINT NOT NULL, 
	breakdown TEXT NOT NULL, 
	span BIGINT NOT NULL, 
	at BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	provider TEXT, 
	model TEXT, 
	tag TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "breakdown_rollups" VALUES('19c44d90800-5265c00-0ee59714ed7e96029485fd37f6f968e7','acme',7000000000,0,0,2,0,0,0,0,'model',86400000,1770681600000,'acme',NULL,'openai',NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19c476c3600-36ee80-0ee59714ed7e96029485fd37f6f968e7','acme',7000000000,0,0,2,0,0,0,0,'model',3600000,1770724800000,'acme',NULL,'openai',NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19c476c3600-dbba0-0ee59714ed7e96029485fd37f6f968e7','acme',7000000000,0,0,2,0,0,0,0,'model',900000,1770724800000,'acme',NULL,'openai',NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19c63bf3000-5265c00-0ee59714ed7e96029485fd37f6f968e7','acme',1500000000,0,0,2,0,0,0,0,'model',86400000,1771200000000,'acme',NULL,'openai',NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19c66525e00-36ee80-0ee59714ed7e96029485fd37f6f968e7','acme',1250000000,0,0,1,0,0,0,0,'model',3600000,1771243200000,'acme',NULL,'openai',NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19c66525e00-dbba0-0ee59714ed7e96029485fd37f6f968e7','acme',1250000000,0,0,1,0,0,0,0,'model',900000,1771243200000,'acme',NULL,'openai',NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19c44d90800-5265c00-bf215d2d6fa991ee48285380e492cef7','acme',1000000000,0,0,0,0,0,0,0,'agent_model',86400000,1770681600000,'acme',NULL,'openai',NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19c476c3600-36ee80-bf215d2d6fa991ee48285380e492cef7','acme',1000000000,0,0,0,0,0,0,0,'agent_model',3600000,1770724800000,'acme',NULL,'openai',NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19c476c3600-dbba0-bf215d2d6fa991ee48285380e492cef7','acme',1000000000,0,0,0,0,0,0,0,'agent_model',900000,1770724800000,'acme',NULL,'openai',NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19c44d90800-5265c00-586d72951109555cf8e267a3a87122b1','acme',6000000000,0,0,2,0,0,0,0,'agent_model',86400000,1770681600000,'acme','researcher','openai',NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19c476c3600-36ee80-586d72951109555cf8e267a3a87122b1','acme',6000000000,0,0,2,0,0,0,0,'agent_model',3600000,1770724800000,'acme','researcher','openai',NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19c476c3600-dbba0-586d72951109555cf8e267a3a87122b1','acme',6000000000,0,0,2,0,0,0,0,'agent_model',900000,1770724800000,'acme','researcher','openai',NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19c63bf3000-5265c00-bf215d2d6fa991ee48285380e492cef7','acme',250000000,0,0,0,0,0,0,0,'agent_model',86400000,1771200000000,'acme',NULL,'openai',NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19c66525e00-36ee80-bf215d2d6fa991ee48285380e492cef7','acme',250000000,0,0,0,0,0,0,0,'agent_model',3600000,1771243200000,'acme',NULL,'openai',NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19c66525e00-dbba0-bf215d2d6fa991ee48285380e492cef7','acme',250000000,0,0,0,0,0,0,0,'agent_model',900000,1771243200000,'acme',NULL,'openai',NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19c63bf3000-5265c00-586d72951109555cf8e267a3a87122b1','acme',1250000000,0,0,2,0,0,0,0,'agent_model',86400000,1771200000000,'acme','researcher','openai',NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19c66525e00-36ee80-586d72951109555cf8e267a3a87122b1','acme',1000000000,0,0,1,0,0,0,0,'agent_model',3600000,1771243200000,'acme','researcher','openai',NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19c66525e00-dbba0-586d72951109555cf8e267a3a87122b1','acme',1000000000,0,0,1,0,0,0,0,'agent_model',900000,1771243200000,'acme','researcher','openai',NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19c44d90800-5265c00-ecc72ca474935a9270a5413527b24051','acme',5000000000,0,0,1,0,0,0,0,'tag:customer',86400000,1770681600000,'acme',NULL,NULL,NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19c476c3600-36ee80-ecc72ca474935a9270a5413527b24051','acme',5000000000,0,0,1,0,0,0,0,'tag:customer',3600000,1770724800000,'acme',NULL,NULL,NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19c476c3600-dbba0-ecc72ca474935a9270a5413527b24051','acme',5000000000,0,0,1,0,0,0,0,'tag:customer',900000,1770724800000,'acme',NULL,NULL,NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19c44d90800-5265c00-df509b0507f6006fb49f5b2897858efa','acme',2000000000,0,0,1,0,0,0,0,'tag:customer',86400000,1770681600000,'acme',NULL,NULL,NULL,'Zoë');
INSERT INTO "breakdown_rollups" VALUES('19c476c3600-36ee80-df509b0507f6006fb49f5b2897858efa','acme',2000000000,0,0,1,0,0,0,0,'tag:customer',3600000,1770724800000,'acme',NULL,NULL,NULL,'Zoë');
INSERT INTO "breakdown_rollups" VALUES('19c476c3600-dbba0-df509b0507f6006fb49f5b2897858efa','acme',2000000000,0,0,1,0,0,0,0,'tag:customer',900000,1770724800000,'acme',NULL,NULL,NULL,'Zoë');
INSERT INTO "breakdown_rollups" VALUES('19c63bf3000-5265c00-ecc72ca474935a9270a5413527b24051','acme',1500000000,0,0,2,0,0,0,0,'tag:customer',86400000,1771200000000,'acme',NULL,NULL,NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19c66525e00-36ee80-ecc72ca474935a9270a5413527b24051','acme',1250000000,0,0,1,0,0,0,0,'tag:customer',3600000,1771243200000,'acme',NULL,NULL,NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19c66525e00-dbba0-ecc72ca474935a9270a5413527b24051','acme',1250000000,0,0,1,0,0,0,0,'tag:customer',900000,1771243200000,'acme',NULL,NULL,NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19c66894c80-36ee80-0ee59714ed7e96029485fd37f6f968e7','acme',250000000,0,0,1,0,0,0,0,'model',3600000,1771246800000,'acme',NULL,'openai',NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19c66894c80-dbba0-0ee59714ed7e96029485fd37f6f968e7','acme',250000000,0,0,1,0,0,0,0,'model',900000,1771246800000,'acme',NULL,'openai',NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19cabd83800-5265c00-f0b73471ba2dccd9b31d0310d8c0937b','acme',2000000100,57,0,36,0,0,0,0,'model',86400000,1772409600000,'acme',NULL,NULL,NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19cae347780-36ee80-f0b73471ba2dccd9b31d0310d8c0937b','acme',500000000,50,0,34,0,0,0,0,'model',3600000,1772449200000,'acme',NULL,NULL,NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19cae5daa60-dbba0-f0b73471ba2dccd9b31d0310d8c0937b','acme',500000000,50,0,34,0,0,0,0,'model',900000,1772451900000,'acme',NULL,NULL,NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19cae6b6600-36ee80-f0b73471ba2dccd9b31d0310d8c0937b','acme',1500000100,7,0,2,0,0,0,0,'model',3600000,1772452800000,'acme',NULL,NULL,NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19cae6b6600-dbba0-f0b73471ba2dccd9b31d0310d8c0937b','acme',1500000100,7,0,2,0,0,0,0,'model',900000,1772452800000,'acme',NULL,NULL,NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19cabd83800-5265c00-b7c7f4990a60bce90d809a5ca91522c0','acme',2000000,500,0,1,0,0,0,0,'model',86400000,1772409600000,'acme',NULL,NULL,'house',NULL);
INSERT INTO "breakdown_rollups" VALUES('19cae6b6600-36ee80-b7c7f4990a60bce90d809a5ca91522c0','acme',2000000,500,0,1,0,0,0,0,'model',3600000,1772452800000,'acme',NULL,NULL,'house',NULL);
INSERT INTO "breakdown_rollups" VALUES('19cae6b6600-dbba0-b7c7f4990a60bce90d809a5ca91522c0','acme',2000000,500,0,1,0,0,0,0,'model',900000,1772452800000,'acme',NULL,NULL,'house',NULL);
INSERT INTO "breakdown_rollups" VALUES('19cabd83800-5265c00-ba38dc4daba8d8ed381ff9fbea64a2ef','acme',3500000,1100,0,2,0,0,0,0,'model',86400000,1772409600000,'acme/lab',NULL,NULL,'gpt-4o',NULL);
INSERT INTO "breakdown_rollups" VALUES('19cae6b6600-36ee80-ba38dc4daba8d8ed381ff9fbea64a2ef','acme',3500000,1100,0,2,0,0,0,0,'model',3600000,1772452800000,'acme/lab',NULL,NULL,'gpt-4o',NULL);
INSERT INTO "breakdown_rollups" VALUES('19cae6b6600-dbba0-ba38dc4daba8d8ed381ff9fbea64a2ef','acme',3500000,1100,0,2,0,0,0,0,'model',900000,1772452800000,'acme/lab',NULL,NULL,'gpt-4o',NULL);
INSERT INTO "breakdown_rollups" VALUES('19c66894c80-36ee80-586d72951109555cf8e267a3a87122b1','acme',250000000,0,0,1,0,0,0,0,'agent_model',3600000,1771246800000,'acme','researcher','openai',NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19c66894c80-dbba0-586d72951109555cf8e267a3a87122b1','acme',250000000,0,0,1,0,0,0,0,'agent_model',900000,1771246800000,'acme','researcher','openai',NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19cabd83800-5265c00-da1ca13fb629209f27746909d4cb979a','acme',2000000000,50,0,35,0,0,0,0,'agent_model',86400000,1772409600000,'acme','researcher',NULL,NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19cae347780-36ee80-da1ca13fb629209f27746909d4cb979a','acme',500000000,50,0,34,0,0,0,0,'agent_model',3600000,1772449200000,'acme','researcher',NULL,NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19cae5daa60-dbba0-da1ca13fb629209f27746909d4cb979a','acme',500000000,50,0,34,0,0,0,0,'agent_model',900000,1772451900000,'acme','researcher',NULL,NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19cabd83800-5265c00-ccb247125f0bc129c830d2f59bd8b875','acme',100,7,0,1,0,0,0,0,'agent_model',86400000,1772409600000,'acme','Zoë 🤖
',NULL,NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19cae6b6600-36ee80-ccb247125f0bc129c830d2f59bd8b875','acme',100,7,0,1,0,0,0,0,'agent_model',3600000,1772452800000,'acme','Zoë 🤖
',NULL,NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19cae6b6600-dbba0-ccb247125f0bc129c830d2f59bd8b875','acme',100,7,0,1,0,0,0,0,'agent_model',900000,1772452800000,'acme','Zoë 🤖
',NULL,NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19cae6b6600-36ee80-da1ca13fb629209f27746909d4cb979a','acme',1500000000,0,0,1,0,0,0,0,'agent_model',3600000,1772452800000,'acme','researcher',NULL,NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19cae6b6600-dbba0-da1ca13fb629209f27746909d4cb979a','acme',1500000000,0,0,1,0,0,0,0,'agent_model',900000,1772452800000,'acme','researcher',NULL,NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19cabd83800-5265c00-c2172e9236749061e9e99c675140a857','acme',2000000,500,0,1,0,0,0,0,'agent_model',86400000,1772409600000,'acme','researcher',NULL,'house',NULL);
INSERT INTO "breakdown_rollups" VALUES('19cae6b6600-36ee80-c2172e9236749061e9e99c675140a857','acme',2000000,500,0,1,0,0,0,0,'agent_model',3600000,1772452800000,'acme','researcher',NULL,'house',NULL);
INSERT INTO "breakdown_rollups" VALUES('19cae6b6600-dbba0-c2172e9236749061e9e99c675140a857','acme',2000000,500,0,1,0,0,0,0,'agent_model',900000,1772452800000,'acme','researcher',NULL,'house',NULL);
INSERT INTO "breakdown_rollups" VALUES('19cabd83800-5265c00-4fa83d2e3dd4e863ac3c871f9da93974','acme',3500000,1100,0,2,0,0,0,0,'agent_model',86400000,1772409600000,'acme/lab','researcher',NULL,'gpt-4o',NULL);
INSERT INTO "breakdown_rollups" VALUES('19cae6b6600-36ee80-4fa83d2e3dd4e863ac3c871f9da93974','acme',3500000,1100,0,2,0,0,0,0,'agent_model',3600000,1772452800000,'acme/lab','researcher',NULL,'gpt-4o',NULL);
INSERT INTO "breakdown_rollups" VALUES('19cae6b6600-dbba0-4fa83d2e3dd4e863ac3c871f9da93974','acme',3500000,1100,0,2,0,0,0,0,'agent_model',900000,1772452800000,'acme/lab','researcher',NULL,'gpt-4o',NULL);
INSERT INTO "breakdown_rollups" VALUES('19c66894c80-36ee80-ecc72ca474935a9270a5413527b24051','acme',250000000,0,0,1,0,0,0,0,'tag:customer',3600000,1771246800000,'acme',NULL,NULL,NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19c66894c80-dbba0-ecc72ca474935a9270a5413527b24051','acme',250000000,0,0,1,0,0,0,0,'tag:customer',900000,1771246800000,'acme',NULL,NULL,NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19cabd83800-5265c00-ecc72ca474935a9270a5413527b24051','acme',2002000000,550,0,36,0,0,0,0,'tag:customer',86400000,1772409600000,'acme',NULL,NULL,NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19cae347780-36ee80-ecc72ca474935a9270a5413527b24051','acme',500000000,50,0,34,0,0,0,0,'tag:customer',3600000,1772449200000,'acme',NULL,NULL,NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19cae5daa60-dbba0-ecc72ca474935a9270a5413527b24051','acme',500000000,50,0,34,0,0,0,0,'tag:customer',900000,1772451900000,'acme',NULL,NULL,NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19cae6b6600-36ee80-ecc72ca474935a9270a5413527b24051','acme',1502000000,500,0,2,0,0,0,0,'tag:customer',3600000,1772452800000,'acme',NULL,NULL,NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19cae6b6600-dbba0-ecc72ca474935a9270a5413527b24051','acme',1502000000,500,0,2,0,0,0,0,'tag:customer',900000,1772452800000,'acme',NULL,NULL,NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19cabd83800-5265c00-df509b0507f6006fb49f5b2897858efa','acme',100,7,0,1,0,0,0,0,'tag:customer',86400000,1772409600000,'acme',NULL,NULL,NULL,'Zoë');
INSERT INTO "breakdown_rollups" VALUES('19cae6b6600-36ee80-df509b0507f6006fb49f5b2897858efa','acme',100,7,0,1,0,0,0,0,'tag:customer',3600000,1772452800000,'acme',NULL,NULL,NULL,'Zoë');
INSERT INTO "breakdown_rollups" VALUES('19cae6b6600-dbba0-df509b0507f6006fb49f5b2897858efa','acme',100,7,0,1,0,0,0,0,'tag:customer',900000,1772452800000,'acme',NULL,NULL,NULL,'Zoë');
INSERT INTO "breakdown_rollups" VALUES('19cabd83800-5265c00-4a6685893b32c19dc178d8ed0811fc5d','acme',3500000,1100,0,2,0,0,0,0,'tag:customer',86400000,1772409600000,'acme/lab',NULL,NULL,NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19cae6b6600-36ee80-4a6685893b32c19dc178d8ed0811fc5d','acme',3500000,1100,0,2,0,0,0,0,'tag:customer',3600000,1772452800000,'acme/lab',NULL,NULL,NULL,NULL);
INSERT INTO "breakdown_rollups" VALUES('19cae6b6600-dbba0-4a6685893b32c19dc178d8ed0811fc5d','acme',3500000,1100,0,2,0,0,0,0,'tag:customer',900000,1772452800000,'acme/lab',NULL,NULL,NULL,NULL);
CREATE TABLE breakdowns (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	name TEXT NOT NULL, 
	summed_to BIGINT, 
	whole_since BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "breakdowns" VALUES('7bb82ca57fe6568111c9c5fb83ea3cbb','acme','model',93,0);
INSERT INTO "breakdowns" VALUES('880e1a3909ece8c759764fcb3ed4845b','acme','agent_model',93,0);
INSERT INTO "breakdowns" VALUES('e5c091f7051b10d836196d2419fc1a6f','acme','tag:customer',93,0);
CREATE TABLE cases (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT NOT NULL, 
	kind TEXT, 
	reservation_id TEXT, 
	opened_by TEXT NOT NULL, 
	task_id TEXT NOT NULL, 
	request TEXT, 
	state TEXT NOT NULL, 
	response TEXT, 
	created_at BIGINT NOT NULL, 
	expires_at BIGINT NOT NULL, 
	ended_at BIGINT, 
	PRIMARY KEY (id)
);
INSERT INTO "cases" VALUES('0ba82003-d0a2-4896-b4ee-c917126fb3cd','acme',42,'acme','researcher',NULL,NULL,'key:agent:acme:','1bbee56a3570aa96bba223ab88e3d216','{"agent_id":"researcher","autonomy_level":"act","context":{"goal_id":null,"org_id":null,"trace_id":null},"details":null,"escalation_id":"0ba82003-d0a2-4896-b4ee-c917126fb3cd","priority":"medium","proposed_action":{"capability":"&reason.plan","input_summary":"","operation":"plan","rationale":""},"timeout_seconds":3600,"trigger":"cost_exceeds","trigger_detail":{"boundary_rule":null,"confidence":null,"cost_usd":null}}','open',NULL,1772452800000,1772456400000,NULL);
CREATE TABLE checks (
	book TEXT NOT NULL, 
	sequence BIGINT NOT NULL, 
	entry BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	goal_id TEXT, 
	task_id TEXT, 
	trace_id TEXT, 
	capability TEXT, 
	operation TEXT, 
	provider TEXT, 
	model TEXT, 
	billing_account TEXT, 
	tags TEXT, 
	at BIGINT NOT NULL, 
	cost BIGINT, 
	tokens BIGINT, 
	compute_ms BIGINT, 
	reservation_id TEXT, 
	recommended_action TEXT NOT NULL, 
	escalation_id TEXT, 
	PRIMARY KEY (book, sequence)
);
INSERT INTO "checks" VALUES('acme',91,29,'acme','writer',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1772452800000,1000000000,NULL,NULL,NULL,'proceed',NULL);
CREATE TABLE counters (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	series TEXT NOT NULL, 
	window_start BIGINT NOT NULL, 
	agent_id TEXT, 
	task_org_id TEXT, 
	task_id TEXT, 
	spent_cost BIGINT NOT NULL, 
	spent_tokens BIGINT NOT NULL, 
	spent_compute_ms BIGINT NOT NULL, 
	held_cost BIGINT NOT NULL, 
	held_tokens BIGINT NOT NULL, 
	held_compute_ms BIGINT NOT NULL, 
	unpriced_events BIGINT NOT NULL, scope TEXT, reservations BIGINT NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT counters_never_negative CHECK (held_cost >= 0 AND held_tokens >= 0 AND held_compute_ms >= 0)
);
INSERT INTO "counters" VALUES('b552fe8a842eb8818e91ec1daca215f1','acme','fc973e2cb7c0fc6dcd5d26f17f121833',1768435200000,NULL,NULL,NULL,2000000000,0,0,0,0,0,0,'{"tag:customer":"Zoë"}',0);
INSERT INTO "counters" VALUES('108523c0cb3e6c1f6333696bdf4728a3','acme','c119d828dfec4e68fbb7f543a6e8d34e',1767225600000,NULL,NULL,NULL,10505500100,1657,0,3500000000,0,0,0,NULL,0);
INSERT INTO "counters" VALUES('e2e8afb50b98394902f84fb54718e16a','acme','2e2ea7e7ec2154dcbc32880940635d0b',0,NULL,'acme','long',4000000000,0,0,1000000000,0,0,0,NULL,0);
INSERT INTO "counters" VALUES('fd7fdd57f8bf69b47b7b404fb3e61a5c','acme','2e2ea7e7ec2154dcbc32880940635d0b',0,NULL,'acme','billed',1250000000,0,0,0,0,0,0,NULL,0);
INSERT INTO "counters" VALUES('9d55d4a050281f31344cf9890d6a50b1','acme','fc973e2cb7c0fc6dcd5d26f17f121833',1771113600000,NULL,NULL,NULL,100,7,0,2500000000,0,0,0,'{"tag:customer":"Zoë"}',0);
INSERT INTO "counters" VALUES('97ea59fa205a38be2dff77b044a7f6f6','acme','55792e93456950aaade445585532b4cb',1772452800000,NULL,NULL,NULL,1505500100,1607,0,3500000000,0,0,0,NULL,0);
INSERT INTO "counters" VALUES('8c661a929afbfedd08887ad44735d099','acme','2e2ea7e7ec2154dcbc32880940635d0b',0,NULL,'acme','run-1',2000100,507,0,0,0,0,0,NULL,0);
INSERT INTO "counters" VALUES('8d1c50be02423280e5e029e24c9ea37b','acme','2e2ea7e7ec2154dcbc32880940635d0b',0,NULL,'acme/lab','spans',3500000,1100,0,0,0,0,0,NULL,0);
INSERT INTO "counters" VALUES('67df527c8aaa5e094ac462eb9378d6af','acme','a3d1a07721a7b685a94675e463b5c9b8',1772323200000,NULL,NULL,NULL,3500000,1100,0,0,0,0,0,NULL,0);
INSERT INTO "counters" VALUES('94bab45d25f7ac9c4cc64adb874627ea','acme','2e2ea7e7ec2154dcbc32880940635d0b',0,NULL,'acme','tree',500000000,50,0,0,0,0,0,NULL,0);
INSERT INTO "counters" VALUES('b3ea6dad580107390c68631f1899984d','acme','2e2ea7e7ec2154dcbc32880940635d0b',0,NULL,'acme','report',0,0,0,2500000000,0,0,0,NULL,0);
INSERT INTO "counters" VALUES('8f8a232822422b2f2956da401e6075e1','acme','2e2ea7e7ec2154dcbc32880940635d0b',0,NULL,'acme','large',0,0,0,0,0,0,0,NULL,0);
INSERT INTO "counters" VALUES('ec08758d9fb9126d8291eb3ade8c5208','acme','1c9a6c6f2cbe16c69728ae71e07cc7d2',1769904000000,NULL,NULL,NULL,8500000000,0,0,0,0,0,0,NULL,0);
INSERT INTO "counters" VALUES('9c631a2a371607180dcedd7f966d246e','acme','1c9a6c6f2cbe16c69728ae71e07cc7d2',1772323200000,NULL,NULL,NULL,2005500100,1657,0,3500000000,0,0,0,NULL,0);
INSERT INTO "counters" VALUES('8f296634910a80f6a417703cd2c5310e','acme','2e2ea7e7ec2154dcbc32880940635d0b',0,NULL,'acme','task-123',1500000000,0,0,0,0,0,0,NULL,0);
CREATE TABLE escalations (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	escalation_id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	trace_id TEXT, 
	reservation_id TEXT, 
	queue TEXT, 
	request TEXT, 
	terms TEXT, 
	state TEXT NOT NULL, 
	remote_task_id TEXT, 
	response TEXT, 
	created_at BIGINT NOT NULL, 
	expires_at BIGINT NOT NULL, 
	ended_at BIGINT, 
	PRIMARY KEY (id)
);
INSERT INTO "escalations" VALUES('9dbb873a42c28e930fdfb94c68dea2c6','acme',33,'019cae6b-6600-7ee1-b94a-1177b0042e22','approval','acme',NULL,NULL,'rsv_19cae6b660017eafb053f8e4fb0338c24','2a3634c470c973362ebb67b62eaa47a7','{"agent_id":"spendbook","autonomy_level":"act","context":{"goal_id":null,"org_id":"acme","trace_id":"large"},"details":{"amounts":{"cost_usd":"16.00"},"kind":"approval","limits":[{"held":"0.00","limit":"max_cost_usd_per_task","max":"15.00","org_id":"acme","percent_used":0.0,"policy":"tasks","policy_version":1,"remaining":"15.00","requested":"16.00","resets_at":null,"spent":"0.00","status":"exceeded","task_id":"large"}],"requested_by":"key:admin:acme:","reservation_id":"rsv_19cae6b660017eafb053f8e4fb0338c24"},"escalation_id":"019cae6b-6600-7ee1-b94a-1177b0042e22","priority":"high","proposed_action":{"capability":"&govern.telemetry","input_summary":"A caller in acme asks for $16.00.","operation":"approval","rationale":"Policy ''tasks'' of acme: it does not fit, as max_cost_usd_per_task of policy ''tasks'' has $15.00 of $15.00 left."},"timeout_seconds":3600,"trigger":"hard_boundary","trigger_detail":{"boundary_rule":"max_cost_usd_per_task","confidence":null,"cost_usd":16.0}}','{"excused":{"e8167ff01df3b82354e75e8c6eedbb32:max_cost_usd_per_task:8f8a232822422b2f2956da401e6075e1":15000000000},"lifetime":300000,"task_id":"1a6a923a8ff355487397cf27ba16bb29"}','approved',NULL,'{"decision":"approve","escalation_id":"019cae6b-6600-7ee1-b94a-1177b0042e22","modified_input":null,"reason":null,"responded_at":null,"responder":"key_approver","responder_org_id":null,"responder_role":null}',1772452800000,1772456400000,1772452800000);
INSERT INTO "escalations" VALUES('d68ae092389828ed00255f157ddc703b','acme',35,'019cae6b-6600-7ba8-a40e-331fbab3257f','approval','acme',NULL,NULL,'rsv_19cae6b6600394025daeda62476f6b323','2a3634c470c973362ebb67b62eaa47a7','{"agent_id":"spendbook","autonomy_level":"act","context":{"goal_id":null,"org_id":"acme","trace_id":"larger"},"details":{"amounts":{"cost_usd":"17.00"},"kind":"approval","limits":[{"held":"0.00","limit":"max_cost_usd_per_task","max":"15.00","org_id":"acme","percent_used":0.0,"policy":"tasks","policy_version":1,"remaining":"15.00","requested":"17.00","resets_at":null,"spent":"0.00","status":"exceeded","task_id":"larger"}],"requested_by":"key:admin:acme:","reservation_id":"rsv_19cae6b6600394025daeda62476f6b323"},"escalation_id":"019cae6b-6600-7ba8-a40e-331fbab3257f","priority":"high","proposed_action":{"capability":"&govern.telemetry","input_summary":"A caller in acme asks for $17.00.","operation":"approval","rationale":"Policy ''tasks'' of acme: it does not fit, as max_cost_usd_per_task of policy ''tasks'' has $15.00 of $15.00 left."},"timeout_seconds":3600,"trigger":"hard_boundary","trigger_detail":{"boundary_rule":"max_cost_usd_per_task","confidence":null,"cost_usd":17.0}}','{"excused":{"e8167ff01df3b82354e75e8c6eedbb32:max_cost_usd_per_task:510e0d1406d5397a7369a4632cce8be4":15000000000},"lifetime":300000,"task_id":"2960e33dccb3f76b87331ead7876c3bc"}','open',NULL,NULL,1772452800000,1772456400000,NULL);
CREATE TABLE events (
	book TEXT NOT NULL, 
	sequence BIGINT NOT NULL, 
	entry BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	goal_id TEXT, 
	task_id TEXT, 
	trace_id TEXT, 
	capability TEXT, 
	operation TEXT, 
	provider TEXT, 
	model TEXT, 
	billing_account TEXT, 
	tags TEXT, 
	at BIGINT NOT NULL, 
	cost BIGINT, 
	tokens BIGINT, 
	compute_ms BIGINT, 
	reservation_id TEXT, 
	id TEXT NOT NULL, 
	content_hash TEXT NOT NULL, 
	span_id TEXT NOT NULL, 
	parent_span_id TEXT, 
	response_id TEXT, 
	duration_ms BIGINT, 
	status TEXT NOT NULL, 
	error_class TEXT, 
	usage TEXT, 
	attributes TEXT, 
	service_tier TEXT, 
	price TEXT, 
	span_kind TEXT, 
	span_key TEXT, 
	parent_key TEXT, 
	call_key TEXT, 
	sender TEXT, 
	stated TEXT, dated BOOLEAN, 
	PRIMARY KEY (book, sequence), 
	CONSTRAINT events_never_negative CHECK (cost >= 0 AND tokens >= 0 AND compute_ms >= 0)
);
INSERT INTO "events" VALUES('acme',3,13,'acme','researcher',NULL,'long','long','&reason.plan','plan','openai',NULL,NULL,NULL,1770724800000,4000000000,NULL,NULL,'rsv_19c476c3600310db29ece5b6df1b24a84','a311af3419e43ba5231d37fbf420b751','cf592c89344822def1cc10b07243f0da','beneath',NULL,NULL,NULL,'ok',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "events" VALUES('acme',5,14,'acme','researcher',NULL,NULL,'billed','&reason.plan','plan','openai',NULL,NULL,NULL,1771243200000,1000000000,NULL,NULL,NULL,'57c19307a3a1f89cd49a26fc528c0710','4efba4665f9ccb4ecfba89bfe706208b','billed',NULL,NULL,NULL,'ok',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "events" VALUES('acme',9,23,'acme','researcher',NULL,NULL,'billed','&reason.plan','plan','openai',NULL,NULL,NULL,1771246800000,250000000,NULL,NULL,NULL,'57c19307a3a1cbb26518bdeb158e4853','fe3c04fd57af18f921f7ebf59af4b750','late',NULL,NULL,NULL,'ok',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1);
INSERT INTO "events" VALUES('acme',13,25,'acme','Zoë 🤖
',NULL,NULL,'run-1','&reason.plan','plan',NULL,NULL,NULL,'{"customer":"Zoë"}',1772452800000,100,7,NULL,NULL,'6a2979d0c9ae56d247a70d54d8b32af9','34acc307a4454f87a510a86880036395','second',NULL,NULL,NULL,'ok',NULL,'{"details":{"web_searches":1},"input_tokens":7}','{"large":1e+22,"small":1e-7,"text":"\" "}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "events" VALUES('acme',15,26,'acme/lab','researcher',NULL,NULL,'spans','&reason.plan','plan',NULL,'gpt-4o',NULL,NULL,1772452800000,3500000,1100,NULL,NULL,'9f0b0eaa86cd6104f729cea7ae8b501b','4daef0c8b48b90ea96912544d82d416c','outer',NULL,'r',5,'ok',NULL,'{"input_tokens":1000,"output_tokens":100}',NULL,NULL,'{"model":"gpt-4o","provider":"openai","source":"genai-prices","version":"0.4.1"}','model_call','206f9cb23eb8f2dcouter',NULL,'4f651fffc51f1041fe8c99708fa5c6e1','05ccb6272c4c2904','["org_id","agent_id"]',NULL);
INSERT INTO "events" VALUES('acme',16,26,'acme/lab','researcher',NULL,NULL,'spans','&reason.plan','plan',NULL,'gpt-4o',NULL,NULL,1772452800000,3500000,1100,NULL,NULL,'9f0b0eaa86cdfc532ca7f3174d2e429f','ea703e531040b56c921178adb701a0db','guard','outer','r',5,'ok',NULL,'{"input_tokens":1000,"output_tokens":100}',NULL,NULL,'{"model":"gpt-4o","provider":"openai","source":"genai-prices","version":"0.4.1"}','guarded_call','206f9cb23eb8f2dcguard','206f9cb23eb8f2dcouter','4f651fffc51f1041fe8c99708fa5c6e1','05ccb6272c4c2904','["org_id","agent_id"]',NULL);
INSERT INTO "events" VALUES('acme',17,26,'acme','researcher',NULL,NULL,'run-1','&reason.plan','plan',NULL,'house',NULL,NULL,1772452800000,1000000,500,NULL,NULL,'6a2979d0c9aec1d022257600fbc2f95e','f05fc247747a4795001e3957d9edfd42','house',NULL,NULL,NULL,'ok',NULL,'{"input_tokens":500}',NULL,NULL,'{"model":"house","price_id":"cc55907107c416d21dc8ca21c252ab76","source":"set_price","version":"1"}',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "events" VALUES('acme',21,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,500000000,50,NULL,NULL,'9667c6eb95c4fcdc9733bfa27a196039','ede88490ab9e2b490db82fbf253a77a9','root',NULL,NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'step','21c74841e3a84ad6root',NULL,NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',22,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c45b70787870a976a63584','0ee7353a18d82a46844a548a0b34bcef','0','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad60','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',23,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c483de712b4f4e83b437e4','56a7350b72a32f4ca36a06c11716a17f','1','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad61','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',24,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c4efcc5dd269c814795321','1f68cd61682d8e2725259928ac2c2ddd','2','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad62','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',25,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c42170aa0c5c69b7fd1a1c','93da3bbd2026e012ea60cc3b17913226','3','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad63','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',26,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c4c5fee318eac1f8f6bada','f456db6a6b8011e185e2db2413ba5ecb','4','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad64','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',27,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c46399d73eb004ab3d3e3d','9f67f1af2f9532a15b71a9a445e3d8ac','5','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad65','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',28,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c4befb9d1d65a43ffcf26e','afd158a3a695c36537ce3078b5ef7bcf','6','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad66','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',29,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c412b16fa38f32bd26c388','958a501268a723dd197419af1fd3a603','7','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad67','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',30,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c4ffd2bfaa52e00074d80e','043240d7da7c41ee39dce1abaa335f45','8','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad68','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',31,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c4dac5acf1f30ff295df56','75b2f98cfa879dfbae03682e7559bf39','9','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad69','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',32,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c42adca7df93afb4763bdc','6721a6ed28077cd63ac0b45110631a6a','10','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad610','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',33,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c4b11ddd8bf427830552cc','1cdb4fcda6a2d1638b73fbd48d76fda0','11','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad611','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',34,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c49e78d49902554e7b4bde','3e83bd56d4b7f2249a897b202f1bf857','12','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad612','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',35,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c4658e308be94b7066b838','804b8ff537945d6328518cf0c3d76e5f','13','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad613','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',36,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c4e0be810cc9b34edf38f4','f9c501e37a139628763d83e01d4f5bdf','14','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad614','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',37,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c4e11c4a83fad62e47be35','46cb7301b38b34ee16a5b8d33d070d22','15','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad615','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',38,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c445e4724fe4a414d0a564','1af6f6b83caf261e76c18a263f92ec5e','16','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad616','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',39,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c4596e18fcff3360f0e652','4c4a4fa2dd9b05edd2786bb95f506f20','17','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad617','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',40,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c43be0e29fbf6b3d99ac8a','9acc3bdde9fcb51c3fa6b5b08eafffbf','18','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad618','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',41,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c4d3071e8425d4dbc33a8d','87e261065f34d935b857d0fb8f65a449','19','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad619','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',42,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c4bb0ca8664ca03b27a840','c04656a98d6405699b676d61f7efda1a','20','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad620','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',43,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c4e9848693ea7f45779a4a','096a1e4b4ef4093f6f77f683c67af882','21','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad621','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',44,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c4b640cd99622df44a276e','9f8a5f45c7ed9035d0e1bef2da7a1ec9','22','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad622','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',45,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c4150d48b08e96b12086f9','0997648558c4061cbeeb6cf1f59751ed','23','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad623','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',46,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c4d3e370e18f87447f8066','ef7248f825692643b73e6cb890640fea','24','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad624','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',47,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c49e88a4223533e486adba','4a9dc0b6fa4bb932f3fd22262df0878a','25','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad625','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',48,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c450e6887c4a4ad5721c22','be64d3786679eddc71019722a75708f0','26','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad626','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',49,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c4f72ae32f2e37557789cd','68593b4d40c7e14e99c507e3dcd6535c','27','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad627','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',50,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c4262df41e00f23100e210','be80df0f90c3dc5d44c7e70f191deab6','28','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad628','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',51,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c4f5f71f64956d1b840aa3','b21df3f68744336382789c11f2d82667','29','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad629','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',52,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c4d8793327ec8f1bf49013','644a2a3e703787a284872f4ccfaa32dc','30','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad630','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',53,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c49e98497aaeb0a1e3e3af','e4d82f56f74c9345d633f4c9757ce922','31','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad631','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',54,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,10000000,1,NULL,NULL,'9667c6eb95c4c2c22ae38e0710561188','7e259214cdeadb1399e247889ef99dee','32','root',NULL,1000,'ok',NULL,NULL,NULL,NULL,NULL,'model_call','21c74841e3a84ad632','21c74841e3a84ad6root',NULL,'05ccb6272c4c2904','["agent_id"]',1);
INSERT INTO "events" VALUES('acme',92,40,'acme','researcher',NULL,'task-123','lent','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452800000,1500000000,NULL,NULL,'rsv_19cae6b6600789baf85c4fa307c0fab09','f84fc045eb475ae308c2eb8c582c823a','e8c32198f792a5938861b70deaae20e0','lent',NULL,NULL,NULL,'ok',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE hourly_rollups (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	cost BIGINT NOT NULL, 
	tokens BIGINT NOT NULL, 
	compute_ms BIGINT NOT NULL, 
	events BIGINT NOT NULL, 
	errors BIGINT NOT NULL, 
	unpriced_events BIGINT NOT NULL, 
	unpriced_commits BIGINT NOT NULL, 
	estimated_cost BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	at BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "hourly_rollups" VALUES('19c476c3600-36ee80-12699f753d3a5e4ad2975c46018acb0b','acme',6000000000,0,0,2,0,0,0,0,'acme','researcher',1770724800000);
INSERT INTO "hourly_rollups" VALUES('-4000000000000000-36ee80-05ccb6272c4c29048dc37060b56041b0','acme',10502000100,557,0,41,0,0,0,0,'acme',NULL,-4611686018427387904);
INSERT INTO "hourly_rollups" VALUES('19c66525e00-36ee80-12699f753d3a5e4ad2975c46018acb0b','acme',1000000000,0,0,1,0,0,0,0,'acme','researcher',1771243200000);
INSERT INTO "hourly_rollups" VALUES('19c476c3600-36ee80-05ccb6272c4c29048dc37060b56041b0','acme',1000000000,0,0,0,0,0,0,0,'acme',NULL,1770724800000);
INSERT INTO "hourly_rollups" VALUES('19c66525e00-36ee80-05ccb6272c4c29048dc37060b56041b0','acme',250000000,0,0,0,0,0,0,0,'acme',NULL,1771243200000);
INSERT INTO "hourly_rollups" VALUES('19c66894c80-36ee80-12699f753d3a5e4ad2975c46018acb0b','acme',250000000,0,0,1,0,0,0,0,'acme','researcher',1771246800000);
INSERT INTO "hourly_rollups" VALUES('19cae6b6600-36ee80-1369218065710350270556e91c4d2edf','acme',100,7,0,1,0,0,0,0,'acme','Zoë 🤖
',1772452800000);
INSERT INTO "hourly_rollups" VALUES('19cae6b6600-36ee80-12699f753d3a5e4ad2975c46018acb0b','acme',1502000000,500,0,2,0,0,0,0,'acme','researcher',1772452800000);
INSERT INTO "hourly_rollups" VALUES('19cae6b6600-36ee80-c2f6cb971913240ab77104bac78bfb1c','acme',3500000,1100,0,2,0,0,0,0,'acme/lab','researcher',1772452800000);
INSERT INTO "hourly_rollups" VALUES('-4000000000000000-36ee80-aadd69946ae20ef0a43987c79b89ce52','acme',3500000,1100,0,2,0,0,0,0,'acme/lab',NULL,-4611686018427387904);
INSERT INTO "hourly_rollups" VALUES('19cae347780-36ee80-12699f753d3a5e4ad2975c46018acb0b','acme',500000000,50,0,34,0,0,0,0,'acme','researcher',1772449200000);
CREATE TABLE journal (
	book TEXT NOT NULL, 
	sequence BIGINT NOT NULL, 
	at BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	operation TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	record_id TEXT, 
	details TEXT, 
	covers TEXT, 
	input_hash TEXT NOT NULL, 
	parent_hash TEXT, 
	hash TEXT NOT NULL, format BIGINT, packed BLOB, 
	PRIMARY KEY (book, sequence)
);
INSERT INTO "journal" VALUES('default',1,1772452800000,'default','create_signing_key','operator','5zGr_wCQoV0_zOX1OjagOiLXK0BjZa90mf3ZKzBiMek',NULL,NULL,'',NULL,'871b93b7516ceb978ed92a2013a1efa29e037902da886152b9761da3e0fdec57',2,X'03D952067455717C6A62514E26C8EF698939C5A920838B33D3F38046C567A756626A05003764B3A9E42EAAD3925525D315276EA11AA5789797405C4D6B87816A580D839254E1A9D276BCAD446342AE1E9A43DBC377B79F6EFB1FC5F0DD654FDB14F3AD5E');
INSERT INTO "journal" VALUES('default',2,1772452800000,'default','add_peer','operator','them',NULL,NULL,'',NULL,'78a755d7d9c3789984d642bcb1f221b255bfaded948731b475254cd07519a4ef',2,X'AB56CA4EAD044A442BF998BB141817559AFA5A962406F9BA4478E61594582495167905B8EB5AE6446545F939FBC7EB969714FB792AC582EC2D484D2DC26624008D427FB7B5B3979098A81A9F820D53EE8D018242504A6A3B9FF392C5ED68DF2D1ACE63C23601EA2EA75C7C96FC8AA32E0ACC461251FC866E1D50256D18DEFEF3871B93B7516CEB978ED92A2013A1EFA29E037902DA886152B9761DA3E0FDEC57');
INSERT INTO "journal" VALUES('acme',5,1770724800000,'acme','set_policy','key:admin:acme:','a2bdf3d0b0660c71ba3378d92f060ea0','{"max_cost_usd_per_period":"100.00","mode":"enforce","name":"year","period":"year","request_id":"6e17d110423c43b5bb6d49c82c9d3581","time_zone":"UTC","version":1,"warn_at_percent":80.0}','{"policies":{"a2bdf3d0b0660c71ba3378d92f060ea0":"23b61b1bfba13d7efa033d2433976d045ac4eb27d68e6444f341757a4c7b9f50"}}','02162039ee2a03d403b520c4b905c79bf4e62ff4dcd9a14fc2c18220f3d7242a','1b5f8c8ec737291ef291e1d97b77ed2fb80ab61edd227f48a6f6e0c09639743e','4e8d40b8c2ef07e631f144ea8b82d7e6757d034869b4970fe59f98711f972400',2,NULL);
INSERT INTO "journal" VALUES('acme',6,1770724800000,'acme','set_policy','key:admin:acme:','bdef0c9e36b5b81025a65dc2e7b991f4','{"max_cost_usd_per_period":"20.00","mode":"enforce","month_start_day":15,"name":"customers","period":"month","request_id":"be7e3b4a18b1453aa848e91cbe81da7c","tags":{"customer":"*"},"time_zone":"UTC","version":1,"warn_at_percent":80.0}','{"policies":{"bdef0c9e36b5b81025a65dc2e7b991f4":"8977425dabfc8a069cd834b145b71e11fe7772a4bfe6f42809a975e3a0d48a3b"}}','6cd13c3d74cd1ee38387dc1ed5b411c3db8884d9ff862becc015686e24879294','4e8d40b8c2ef07e631f144ea8b82d7e6757d034869b4970fe59f98711f972400','aa2e1dd263680279cef0f67430e515c2166124f1ccf51fc324a68b9d7f08237c',2,NULL);
INSERT INTO "journal" VALUES('acme',7,1770724800000,'acme/lab','set_policy','key:admin:acme:','66bfb172bfc7466f2c76cf9b44558efc','{"locked_by":"acme","max_cost_usd_per_period":"30.00","mode":"enforce","model":"gpt-4o*","name":"models","period":"month","request_id":"f8fcafd5d2194040b8332ca1785e95d6","time_zone":"UTC","version":1,"warn_at_percent":80.0}','{"policies":{"66bfb172bfc7466f2c76cf9b44558efc":"d32d26e09656d8d7e9b9fb7641622a72ff5badc62127bd9cdf4e789518fb098e"}}','f3cfdba50d41037451055dbfa204b434df6a9562f0132dc2a27b26e08770daba','aa2e1dd263680279cef0f67430e515c2166124f1ccf51fc324a68b9d7f08237c','bc290f4be49e8a9271f2340acacae8a4106a05869bf5835f9a7e101393fc0d0b',2,NULL);
INSERT INTO "journal" VALUES('acme',8,1770724800000,'acme','set_policy','key:admin:acme:','e8167ff01df3b82354e75e8c6eedbb32','{"max_cost_usd_per_task":"15.00","mode":"enforce","name":"tasks","period":"month","request_id":"1d7fcf9e6be8464f835b6b8fae554a29","time_zone":"UTC","version":1,"warn_at_percent":80.0}','{"policies":{"e8167ff01df3b82354e75e8c6eedbb32":"d2820e648b6eba9f403b4773cf2bd3053677760f41e6f9fbb3b8ef94c91fbfa0"}}','65b64aa02616c88ffc292473847a5b96dd82fccffb1de088f415ffe388b4444e','bc290f4be49e8a9271f2340acacae8a4106a05869bf5835f9a7e101393fc0d0b','26d5acbd8ba3f5f1320d150c56bbf7e4d3f474c8d3e6a62e999913e322e263e1',2,NULL);
INSERT INTO "journal" VALUES('acme',9,1770724800000,'acme','set_policy','key:admin:acme:','4337f0ce5ce4f7dec20a964d64129423','{"max_cost_usd_per_period":"50.00","mode":"enforce","name":"minute","period":"minute","request_id":"0f2c9de063a047f5a55c153393ff0a10","time_zone":"UTC","version":1,"warn_at_percent":80.0}','{"policies":{"4337f0ce5ce4f7dec20a964d64129423":"98ff869e270423669af0e4d1b6d75a2ef48acd04356343276cf4521af27db689"}}','74a8b855bb64fdaa2372a90939af6b5ad41cbb88396fa868a62dca209044e044','26d5acbd8ba3f5f1320d150c56bbf7e4d3f474c8d3e6a62e999913e322e263e1','ffd5833a40308a67e5fa52986aed491c3610e9e75ca7a563103d4caaaae64768',2,NULL);
INSERT INTO "journal" VALUES('acme',14,1771243200000,'acme','emit','key:admin:acme:',NULL,NULL,NULL,'',NULL,'fac1bf3f19be043a1852e094550a52c2d4ffcb45e18b8620d734e97a56c32c91',2,X'AB262D99E0B70D6A260056C1FCCA97454B5BB73881C85423A113046DF91D679E02EA40F8B24BB552EAFEF7C010F86357E4EE277F26EFDB581DD7FCF33EE2AF7FF30EA2B7DC36C55829FB0765B3D59F9505B60390452803581E4C3AFBD2278569100C894814328DDBE43C6F9CAA2A69F51DA5FBCEE1FBA94C6C6185DF0721834D517AB6A87F6E58E37C1DF9AD3777CDB77B538F131E46791647C5');
INSERT INTO "journal" VALUES('acme',15,1771243200000,'acme','extend','key:admin:acme:','rsv_19c476c3600310db29ece5b6df1b24a84',NULL,NULL,'',NULL,'40b85008deb1e769b2e4e9535c9edb20d911cc8032c7b9e1ce627b4d603f1629',2,X'C3630BCC83C8D16566606261008C4F22DC0F00DB3C7587AF64476C8D16BA8C4AD0BDD4D756D6FC36C13501E7C8F67A9998CB1713ABA171FB7DDFFC18AC59652199A45513C750916BBAC24263E205FBBB4C42D625E8A079C1BED06CC7F5EAA561921712FAC1BF3F19BE043A1852E094550A52C2D4FFCB45E18B8620D734E97A56C32C91');
INSERT INTO "journal" VALUES('acme',16,1771588800000,'acme','extend','key:admin:acme:','rsv_19c476c3600310db29ece5b6df1b24a84',NULL,NULL,'',NULL,'ae7c68147672c2c4c876d833749e93cccb80e646548ac5342f4732dfd1aaf9a0',2,X'C3630BCC83C8D16566606261008C4F22DC0F00A112D0799EEA4E118AF5CAFB647FBFF1236AD4C0A1BB65363833313206873B73E443740923BE4F3CE67FAF95A338EA7F13C750916BBAC24263E205FBBB4C42D625E8A079C1BED06CC7F5EAA56192171240B85008DEB1E769B2E4E9535C9EDB20D911CC8032C7B9E1CE627B4D603F1629');
INSERT INTO "journal" VALUES('acme',17,1771588800000,'acme','reconcile','key:admin:acme:','rec_19c7aebce00c7145a25acc05e4e4c9166',NULL,NULL,'',NULL,'a91d0261eddf5a1a04409f95c88fcd67325058381798892777638fe11a124a68',2,X'9D52B10AC23014C43F11774B15AAEE055787A24B117998142B6902AFC920C57FF75E4D8B425DDC92BCC7DDE5EE60A2BA87165831AC5592495A30D200E68212B9603D060DD51603E4E158E8CA6E51396E4866FB437E2CE67971C2824581F054D5462F05A9BDD13ADB44D6F384A1DE7932224D38471DBBB70E44E6E95B1AA33BACC6C56D92A6D19B20BF0E1609B216955A020A76B87CC2F4094442458FDE9AD9E0D93F87E794F528F9158DFCE9FE0B4DCBD38F8BA896CD4533AB824AF7EC8D6EE790E3360A8E21861A26E6C28956D9D2CAE831F9D54BE384C6BE7B01128A9C0A97B9B9BF22FAC2DDAF15311DC6414DD55D0CD009039B7B9F0F2496ABCA68E907EC4726D554844FFF8C33D7ADCE12453A2410501ADEF8FA203ABC79FD76F228F7327F981AF4A52BE4780DE3FBF571E70142FB2CA775D11A1D6C4A0E282A706B609783D844047FAB8079FE545DA7BC6D202CFE05DDAEB429A4F6CE21F3570EB7660E9E6C1AE6FEB0CA04E08AD1583DE18583749E5EBD68E66105C6DBC61504118596E249B15451F6B15CEC75741B39A8D02A18C55FBB1B72BB7A03F9C728D6FFAB1FBF94A09578BB5934CE869E281C2D395030D61E59C6B976874F6907F4F2B98A8E9867365050353B935B3E9BB448E8ACE052B4A8CC3A7CD5439C2AA381F7A0AED0E0EB6FAA9B0CABF0B3959EEC46105EDE7CDB95500262748588EB3445A2DCCCDC0515855FC6D35B1BD754EC0BD087B98903E7F012DB41FEEB5C55E2BC1510F47684B213D68460953FB365100176C97CBF1E04473D0826818614E0D1F01A380E864BEC61DBC6E98F026A9EABB0C7F311ED2F468A7D2C726748D082423374EDF0501587E59D77EE91C3592517FCE67879812B545154252691342FE085F412E21D5FC9061C8B70F3CAB7F6325D03F846AE7C68147672C2C4C876D833749E93CCCB80E646548AC5342F4732DFD1AAF9A0');
INSERT INTO "journal" VALUES('acme',18,1772107200000,'acme','extend','key:admin:acme:','rsv_19c476c3600310db29ece5b6df1b24a84',NULL,NULL,'',NULL,'d117d6864365d7c5443e4e3eaff62050a186aa2573b46e29a7efc9fb95ac8557',2,X'C3630BCC83C8D16566606261008C4F22DC0F00CA785ACAF0F24C02AA59AB1FF857D4B31CD8E6643044563783F428F254AADF6639583B32FE66D9DE6D25E87A9F6387BD13C750916BBAC24263E205FBBB4C42D625E8A079C1BED06CC7F5EAA561921712A91D0261EDDF5A1A04409F95C88FCD67325058381798892777638FE11A124A68');
INSERT INTO "journal" VALUES('acme',19,1772452800000,'acme','begin_archive','operator',NULL,NULL,NULL,'',NULL,'91f47c39070ce2aeacf1dc9bdf54ec005816332318b1a4363997ac73e4b088b4',2,X'AB564A4A4DCB2F02996A646064A66B60A46B681462606005467A06060651604B128B923332CB52C1462426E7A6A29A0200EAF8B71FCB1A0F3A754177BCE54DB08625681128C841316A7AC8534CA205CEB740B4B0C1CFF1A36C450628D8EEAB391BDBB384D9B2F0CC3DC457BDD5F3615323D117D6864365D7C5443E4E3EAFF62050A186AA2573B46E29A7EFC9FB95AC8557');
INSERT INTO "journal" VALUES('acme',20,1772452800000,'acme','archive','operator',NULL,NULL,NULL,'',NULL,'8f6f14fc9ba40404ee50c446c2e24f974d57365b1aeacf36af336803adc8e5af',2,X'4368072692ACFCD2A2BC446018191A231B64886E8A21C8DAC4A2E48CCCB254B0A189C9B9A9A8E60200EC812C444D81435BAD7D939E972CE6561B788E5532DC1FD1459C32FE13C159F260C28FB39A22BDEF08081058F515571A0850BC1C4CA9255F758D956E4DABD1B491F47C39070CE2AEACF1DC9BDF54EC005816332318B1A4363997AC73E4B088B4');
INSERT INTO "journal" VALUES('acme',21,1772452800000,'acme','archive','operator',NULL,NULL,NULL,'',NULL,'2384365c55c233f669f8f95c7a551344babe30ed6d78dc1aacd3bd8b32ee23e5',2,X'AB067B0028636804322BB1283923B32C15AC323139371555310049D6C57384A6A6D124C3D45712493FFD118BE98EACCD98ABD7D59B7F64B0E067F38D297AFDDD3441BE122D9FF0BDBB15BA374E04F160A49385B98FD2D2A08BB98F6F14FC9BA40404EE50C446C2E24F974D57365B1AEACF36AF336803ADC8E5AF');
INSERT INTO "journal" VALUES('acme',22,1772452800000,'acme','archive_checkpoint','operator',NULL,NULL,NULL,'',NULL,'5608f957869a24d93e8ea07ac5aa54b00128fb3e4e7a83e123e33e8f2f8bd61d',2,X'6C92C10EC2200C86DFC5B360ED261A9F63273D2CC098B0B061403DCCF8EE52C9F462D243D334FDFEB63F517488E59C515BF7305DAB4C1F228110503040B6C506E0F8090E00A73C57492F276D526B65B20BAC779E0C767EAEF28031DF94ACE7DD44C59C5DE58D5A8BE04DA1B01F83493D1A06AA42D5F570D80BCD87FC43CF2F332D6F25EEC4424A6ECE02EB1A5FEBBFB0EA4B1BC23DBE19A5831D04611800C3EFB23307BB51367D0EAFC6143AA209319AC1C103EF6E6780E0A199D765C9D775FF83068D83D000B7D0324391730E50F1366EDDBFE66107D4B781EBA3C5A2D7F812B7FF5E8DF40102914764F0E58D3A85B49B999357B19E3A0E3ED64CC87FECF3305F2A738BF40D709F528AAF294A60E66461AECC3DA549CACC332D553A51CF607FAB5C3E5B2EE561E460A0345ED7B07503E4D5667C3F3F2C92510F82200084FF5193DC7C6F160D2A524721BE895291E298502CB7FE7BB0F57CDFEE6EB78BA7FFD3417FCBD9866143D16FAC7C9F5AF79A23223FF821F69D3A2B0C2F0B0244218BB4334D8E32F4BC66558A6F7D422A01B8AF5353B02D2C5A0D27BA1E4F6C677DA94DCBE9E005E30B1B5C56EA9134CCAA638E13596FA2EF810202D194AC6256A7C98FC431D661108402E02F559C1C49C086045EA3A145DED6D2419E12B62A7C7D693ADC76B95C7E2EB8E3384474F809E9DE1C558C504C5B5EB495E521F871A33FBA61C6FCEB45EFCEF595600FDD90FD0259518E68E768283048B8792799A9AA873415B89A1E84EC7CFB429A8AB792417DAF50B70BB8E6387520F113E84B0519EC20080341F497484513EF2229693522B56C8F8B075A5D6D2209A55FEF124F9E2799796F86521324674140671274B26077FEC045AC6F598688CC4DB86926E82FFE1C2ACE52445AB37762AE19FAF6C7C25EF86AB312CDD3D17E71D7E2CF4BD963406B265DCBACA979F07E79623A4531A3D87E14DD77D2CF7E10E3A883116B27882AE98359BE7CD2510AC2300C80E12B95E86E30940ED3314857D3374171563706D6B5F5F4A617F03D81FF0B916EF13C1B06FF40D0B9271F10B818C26CC0262656EC869D275B1086AF78926FEF8060F718A487C649E61B13BAC954DF62D65BBD7D18142EEAFDCF88459A8E0775A93F31AFDBF5DC7DD8A58DE7B1EEBC4EA413068E628D483AB23351ECB96F7F7C91B10EC2201445BFC9149B386ADA124CDE23AD34F8D8AA8304FADCAA94AF17757172BDD33DE714AF5225E221828565BAE3E3C2CFC5559F9E79926DF94FEFFE096DE7B5551B6264944300739CB5B965C86D06D927D78C8278DC3A83B1EC42DB8E2140E5422C9CFB8CE1E031F4021AF464D54A16D6AFCBB9762755432E9ECEFF397F5B5EE5EE452819EC20080341F4976CD078279506936D239848F7088D96523852EDD73BC493173D6EB2D9CCDB37D9A988ACF48F53D85C799EEB3DCBCB01DE7E71269DE15DBA807F088DBB5B7EBA9EE0A5CE4635A0B702CE0B23191D98920E3EDA1B077C25D24C3BC62E8512BDA8A241B78C6CC66F4E5BDCDBE711FD5D8759780767D4A6B1DF583AFA302FA577EA813CE717773A0E0B638E6BBFBC09257B1D8641180C3E136D78804AD04C1881DC22BC55C940F9D90B4F5F67CB14266F9F7CBA9BB2F25F7A8941DF01DFC5E076C5BA184C159491147C82D5F11E37987D8EA3486ABE0226764D07F30F54FDC2D14B763752913DC76E82669F465A7C086266EE5E9E5941B93161ED67A7FBFA1C9FA94FD1F816ABF6CA1D2608EE8AB1477C89885BB75884696ED09F4B3AC8411804A2007A254AED014C106C9399C6A44A862D4D8A05A23B134EEFAF4B2F30FFCFCCC30FC9D9222D0EE4B9842A1F5EA6E7E18F4CD66CD614CC45CF8E336B86738B3BC44EF67C826B15F6B3FE774BD76E45EE2B789BC7FD8D7D538A7AFBE553DB147E0E83E8D1C6465A30B5D4D9C9C09EFAA31F2DA4D84D49EABD917B64AEB71ED660D026F97249062B08C34010FDA534C48347B5147AD840C0244D6F6D83C66850106993AF7782370FC3C21E6699B7C35571490917298F5667E2BAF9DD379BB7E6E3B806C77EBB80EB34C882DD7DE01DAB3C291EB2BCB19532F4501BC5E74A2D741298C7A9FA4C69DF2C691766FCA64F5D9CADAE0CDF6E900C3ED9F1F0F2C9FCE712D28263BB643A5F0BBA830C3EB83806FC057DD15FB6C8200741188A8227C2409140B706D004DA0AA142BB54210135360684FED3FB312EDDBFC5CC1B4FEC2570C2168D9EAA2E80C3C557A4EC91B0E715DBEA2101564B970FD8A1522E6EFF7825B07A5D0FF779FD1AF97E3C5F46A21B6C5DD3095DA12B3692BE9DD01A870663E03F6E3212AF2816B61CE78097CFF43CE9D62A08BD78979BD6A459D7186A64BE9C8ED9674E1E05553E792925C6FE3939668E81BA55815996D91121FE8EC9E94AB55CD54A8945C9199965A9C54A564076726EAA92951223A3526D2D172323100100E4B2766FDAA63276D24C7415AF3F42A1677A7945B75B0F016782F1EF6A51A24DCA1052797499CFB3B196C3F25317E0A64AD7E523D3EF0D863E822EE5A3F962A415AA9B5BCF4DC12E9833130D1D58BE9E3D9889AF237F90D0360A64803AAB2AC2072DD7C1C56EFF901196238DF6F5CA786A29068EAFC6CE2C4E1920BCAE82684B818E439EDA4D025A24CC99FDE58F4FF6F149B461F46D69E621A8039905F0B3B92A55A729952D3DDF0AEC791CEFF052B33109647AD168CD7CC11E575B98984F062384365C55C233F669F8F95C7A551344BABE30ED6D78DC1AACD3BD8B32EE23E585DF0721834D517AB6A87F6E58E37C1DF9AD3777CDB77B538F131E46791647C50B841D29D533E36EC001D6774BC2B8C123E6FB5F2EDDD9402B8AB4060F4B99C60D6AA0691CD79E6B2957007FD4310A48FBBB64608571ABC2E89CC374275AD77F2384365C55C233F669F8F95C7A551344BABE30ED6D78DC1AACD3BD8B32EE23E5');
INSERT INTO "journal" VALUES('acme',23,1772452800000,'acme','emit','key:admin:acme:',NULL,NULL,NULL,'',NULL,'4fa158a09acd3323972e1608f8458992aba32b44c70b1c20b66f564cb14c3017',2,X'AB262D99542B0143382735253E25B1126C1C23D4381D3467E400CD882F0606620AAA2A54E7411D0100CAA82FBD55B04E9C8B10B220E9A1A6678583749E5EBD68E66105C6DBC61504110CA1A42FB5D1DB6B33CBF21588C0CE500569A882BDBC7749FE9114DF92ACF7290A601EA27290EB553B8D6AF640FD922E06218454FC25913F07FC35978731382419602BBA3FA5EB98EC3A13DEFF6483FD30ED6E4757311A2D1060A34BB8D19DB08C2A6B83AC179F3D5107A5AAF3828465FC1E99F881E295AC2CA8420DA8CB15D5059AD1A84759DD7B72355F3C330B27B1D8EC9366D695B14ABCE8AF4FF4FA57398F313BC2364A4DB53DEF596B8844766B5608F957869A24D93E8EA07AC5AA54B00128FB3E4E7A83E123E33E8F2F8BD61D');
INSERT INTO "journal" VALUES('acme',24,1772452800000,'acme','reconcile','key:admin:acme:','rec_19cae6b660020ad4e652c0bada9ca43bc',NULL,NULL,'',NULL,'1462992649a6b3cb476a3432d0e1be5981a2dce5d5ad826e547644b7c95815df',2,X'7552410AC23010FC8A78573090FA8082570F452F45646953ACA4BB9026273FDF598DD1831E935D6666670626F6F73403EB1396A605233D60AE2891248E184C343206C84382D2B58FF52061229D1D8EF5A959D5CD190B8C02E16B18BDDB28D27C2363ABCC7AF9616894485EA52967D1615E3A1059A4226D6F9F177512FAB2B8DB1A9BBD497A756224189CAA741A50E2F7E31B2627801676A8CC5F7B16EAB695662F6D81BE427A3FCB9F7C84DD67A3DC83211E9EFFA66100CB93F2F60D4F143E60EE5347738D72FDA161EC573A0B7A3F663C95D43ADF1405A6BE6FBDC0AB294AFCF25E01DFA057C4256DC9AF139FB8C2A13DFEC344CC3E5D1A4E4DC245E9441F804DEF0FB213D225376590BD704FA158A09ACD3323972E1608F8458992ABA32B44C70B1C20B66F564CB14C3017');
INSERT INTO "journal" VALUES('acme',25,1772452800000,'acme','emit','key:admin:acme:',NULL,NULL,NULL,'',NULL,'5e8a40d27f49e8fa402185ed1f0e01311a3dc5e1b8e4c349cc886b7058ec0278',2,X'AB262D99E0B70D6A2600799430769236494B8CD5DB969231613F9776C735D73938F96AFE6C23F197A2325739C24FCABE94942FC247F23B82CCFC01C5BABA6FC76C4D35291DDF7105033AA5E302BB1D4740A8B04E77023B8EAE477D711E58E7DFE3369929AF4D0E8E769913E533ACE38A13908B9FE996E27D89EC1462992649A6B3CB476A3432D0E1BE5981A2DCE5D5AD826E547644B7C95815DF');
INSERT INTO "journal" VALUES('acme',26,1772452800000,'acme','emit','key:admin:acme:',NULL,NULL,NULL,'',NULL,'f827559c5603f3b0d3b02d66bb4c84d16462f8a394fd8b6321761229fd81e524',2,X'AB464A26C6849349354AF2A8068A414CD3C1EB0AA85D00EF0BCD97D33248CEBB1D0F8CB071987C9F0B0EAA86CD6104F729CEA7AE8B501B3B449B0F8C632DF10B7E3D2F5B93DB54104ABBA1B31BE0E5884D76146FAEB6812C5EADAEE0B74FD53F6D75DF4B503B165AEF78B3CEA85BF960270A218958FA52460B3D399AE1A0491DFF92EB51567EC604975BE268925575F5D380F4DFBC90D5407DFE6DB6631CC1373ED2F8B44D2554742B1AA33981D00898920A05CF4E33E65E8A40D27F49E8FA402185ED1F0E01311A3DC5E1B8E4C349CC886B7058EC0278');
INSERT INTO "journal" VALUES('acme',27,1772452800000,'acme','emit','key:admin:acme:',NULL,NULL,NULL,'',NULL,'d5478c16f33793029adce63411a2c79a92887f7cc91566895e10459a1f18da7b',2,X'AB464A26C62684D349354AFAA8068A418CD321E08CE282C4BCF8E2D25C644D3AA30CE218B0C8020061288C552B5249BFBA346DD8F2CF2EF19667C6EB95C4FCDC9733BFA27A19603913099ECCFFD179033A61A24BF4BB8B2061BFA15F446B99FEE4ABC03B266D33913DA118CA610F6D82E3D91EC298677D5A2A2CBF8E6C7EB8987003CD7C98DC6B8277E2C08F399EF0025EDD43405D558E9FED19C7974986A6FE705647B2A88E31779667C6EB95C412B16FA38F32BD26C388190B8DCB9A32539905A3E883F3DBA04E0AD9751DA73A5DE3C658BBC9BF0C2F3A9667C6EB95C4150D48B08E96B12086F99EDB70ABFD2755E8C7BEACFB68637F9351CE55BB2E296E07F6BB7F88E44306009667C6EB95C42170AA0C5C69B7FD1A1CAD3A9DFAD9875F1EBC39DDCF99B9917BCB8BB06440E96D9229E49C93E3FBF6CC9667C6EB95C4262DF41E00F23100E210BCCC370EBF65BE1D323C5FF5E386246EBF3719C8873A9CC5309E254527EEC6D89667C6EB95C42ADCA7DF93AFB4763BDC9AA246DB16F1D56FDE0447F85C75A226E648E571DBF7F0BAAEC157A2C7EF7C8C9667C6EB95C43BE0E29FBF6B3D99AC8A76871C4631A418015CE02D191F82E0F60EE1A76258C40F690D9EA15F16AD5AE09667C6EB95C445E4724FE4A414D0A564032B87C43E105CB03CBAD4663B93A682C777132EF3CDC4EA1469A03A7D4EDA979667C6EB95C450E6887C4A4AD5721C22F7FC1E1B510E4DB29D594C778BDD56E16034A3197165BF43058F8F6B95D62BFE9667C6EB95C4596E18FCFF3360F0E652C3193A2C736D8CF62BB171D306C31223BCA6F9A39911AA646A1D30272083F7F19667C6EB95C45B70787870A976A635848A044BF36D1422E2779DC3B2292AE1B0D0C4ADF7AB91882D7F6F28EB0FA3A5AA9667C6EB95C46399D73EB004AB3D3E3D57DC1115EE8D3C86D87F401B940E0B0E030A9DCA46D878AE1B23F6E39A9C9C789667C6EB95C4658E308BE94B7066B8387C5AA1649B8DE8228EBD044002BB11B72537254809E81EA09EC06196A4AC46169667C6EB95C483DE712B4F4E83B437E4790455CD85356A6C25C540765531955CDD28C2C1C7CCA28B5EFEC415528AAC1F9667C6EB95C49E78D49902554E7B4BDEE1DBB7F09ACE85B84FFC9C5AC90C70281A1B13800F848F36D90CC7C43B61B95C9667C6EB95C49E88A4223533E486ADBA29E4BCC9004A27291A898AF9373DEBAD09075E56AB4AE4BA0F2E40B0D28F5CED9667C6EB95C49E98497AAEB0A1E3E3AFB40FFF56C4608BECCB5957B2FDD92BBBAF39A333C2D70D853DCD3B559C81FF259667C6EB95C4B11DDD8BF427830552CC29B0423A6B2D3D9FEAC3136788878EE1763A2214538BDE440A88AE8C5E46BCF19667C6EB95C4B640CD99622DF44A276E86539DEB683C4EC3E0EA45086D42216B704D82498CE41EABB8A5E4B26802F0149667C6EB95C4BB0CA8664CA03B27A840954285F0E9EA73E57F59F1B77238A02E1D94F485EADBD1D794295FCA3A0341419667C6EB95C4BEFB9D1D65A43FFCF26EA5AC2F16ED0EA869AEB2E93E343995D68419F366593DF1CD162708B6B65F791F9667C6EB95C4C2C22AE38E071056118878E7D628DBB42A8321E6D949D3C3AB09A4717365E10D33CE995D7E700B5E97229667C6EB95C4C5FEE318EAC1F8F6BADAB2D3E438C1B0CF99FBE00AB81F40C1B79B67FA6F3460A15F5092AE44900E9D6E9667C6EB95C4D3071E8425D4DBC33A8D5A9DA67E8A1667B078F62B0C90429B16B529558B1BF3E7AEE1DB33C40CE49C629667C6EB95C4D3E370E18F87447F8066F5353954074000293617C4A3FFA16EAAAB4BE5F4585D3075D3E250B7DBEF7A209667C6EB95C4D8793327EC8F1BF490138654D8779546E13AD9517CB2D4EFC30B2ABBA3727EEC3D926560F7B851BE6EA59667C6EB95C4DAC5ACF1F30FF295DF560F9EDE99441F1125F8F35A27EE0A98FBE8F94A8EB845C4023D356A8B00773F159667C6EB95C4E0BE810CC9B34EDF38F44670AA372928158C7F05B8985C65099C88BA3E6EC2D0AF2050137D5850283A209667C6EB95C4E11C4A83FAD62E47BE35E7BB826F03E1A13872353BED982126E7EB0328CE3FB346472D57741B33760ABA9667C6EB95C4E9848693EA7F45779A4A5F051EA8CF8688E28899FBFA39176A453184259679495E06A7C2CEAEF948E72F9667C6EB95C4EFCC5DD269C814795321580B10BF4935B5433335EE7355F4AFE1C2602A6B18D3EB229CE461F12F7104E59667C6EB95C4F5F71F64956D1B840AA3835A4F883922068CD74DF9D308DED68BABF8DCEAA070BBE1FF89A6CF8D9E50D49667C6EB95C4F72AE32F2E37557789CD277C799836E722A8867B7FB2275E6F8D52A0009D511496842C41021E081F83719667C6EB95C4FCDC9733BFA27A196039AE94E28D42D09DBB4F7928E2E7173F58821C8606AEE09D363EFFF574EE7CE9639667C6EB95C4FFD2BFAA52E00074D80EDCB2118B9FE075A7B66EF1E230D0E0B2BF9851A99AB3307F0ACBDAD91006F251D8FAB3A34A7F025676987E525DF5368F461C23512885FC2C0C6831231B819B0FF827559C5603F3B0D3B02D66BB4C84D16462F8A394FD8B6321761229FD81E524');
INSERT INTO "journal" VALUES('acme',28,1772452800000,'acme','correct','key:admin:acme:','6a2979d0c9aec1d022257600fbc2f95e',NULL,NULL,'',NULL,'00c209c466658afc07f5879a68d5d39300bf9e0ed8f3a877fa2e40d66578b430',2,X'0306625A09C8C7D568316660841467A60606B53A4A49A969F945A958941A622885843E50DA512123333D23B548011A091809AF1A25C121DC87EE13A87B014FF44C860D0A4000B606F17C716670AF2D0D844E8323F38AECF8CBF2F2EB0780740AF889911417F3F71BAAEABAFE963B60285CE386D89120B89F44F23E996593C74E3B11AEFC8D396F9AE053A4FDDF9C8FC25617138F351167D454E1E17E7D61125FB1970201FC97AD7E2076F3C745A0D5478C16F33793029ADCE63411A2C79A92887F7CC91566895E10459A1F18DA7B');
INSERT INTO "journal" VALUES('acme',29,1772452800000,'acme','budget_check','key:admin:acme:',NULL,NULL,NULL,'',NULL,'196ebc59b1be9ea2799cbd349d431270a9a30632138c412e40d672f0260c4101',2,X'4309C4F2A2CC12A0EF759023CF50CFC0006C0CC85260CA484D894F4C86061B30BC92535353304309E42C788202D906B10C005717EA1CB3C34D179F3BB8956AB898E35EA43A314E4778DDAD03CA42323E802427E8FA4CE94DEF82A779A4B61246E3D6ECAC5CE4C7AC9B0982FF578FE97F94EBC8AF5BCE617C7AA566CFF1CB3A6793B900C209C466658AFC07F5879A68D5D39300BF9E0ED8F3A877FA2E40D66578B430');
INSERT INTO "journal" VALUES('acme',30,1772452800000,'acme','reserve','key:admin:acme:','rsv_19cae6b66009ad28c52a263d831207cd7',NULL,NULL,'',NULL,'818257756650ed6aeca4eb775e5e4a0d80d60abc8e439d336d4021aa98149556',2,X'AB468E28233D5303742F6703D310365F43D245726971497E2E38C4A2F20FAF56AA450E90A2D482FCA2122522FC0A004CD51D01A80FDB135A2F2C220F34BBBFD0284F9EE53E251D9A2DB7E3631C17E8ABC5D11CD9085BE9CD70A5B7AD738BBD6F4CB343C95796421082E39E60356F47196EBC59B1BE9EA2799CBD349D431270A9A30632138C412E40D672F0260C4101');
INSERT INTO "journal" VALUES('acme',31,1772452800000,'acme','reserve','key:admin:acme:','rsv_19cae6b66002fdadbe8e7b05d5d5604f5',NULL,NULL,'',NULL,'6fa349a52f98654854414dead46b452aad9eda73aad7b3e350f29eefabed7e7d',2,X'AB468E28433D03504C610D757CD1CE68424C402147BB19304D600B03A86950B7A3B9150019C476C3600310DB29ECE5B6DF1B24A8B34FCB81E1D24B5A8983A38480A55DF619C476C3600310DB29ECE5B6DF1B24A8886BF6979B3599F07DDD9BD934B40EB9E00CE90DC6818B9C58D5102218F561D907A3CF5077A5B311E0BD30BBF080A9FF40E1D6F99E0A0F9B692916A7EE83234F2BB03054AC3AF8B2353380AEF180103FB214D9CEFAED976B810A93739B78095E818257756650ED6AECA4EB775E5E4A0D80D60ABC8E439D336D4021AA98149556');
INSERT INTO "journal" VALUES('acme',32,1772452800000,'acme','reserve','key:admin:acme:','rsv_19cae6b660017eafb053f8e4fb0338c24',NULL,NULL,'',NULL,'530aa74122dab9bfac701990f093d0f92261e6ce9c11ebdb65236d4150612866',2,X'AB468E2843333D035054A5162727E680AD2A292A4DC51306C0404A015A169F58000ABAC41C94F0C8492C020606D88510F3604E60843A81A0E3003A16A5F48DEB49FC97A17C74C690D94F9DBB873A42C28E930FDFB94C68DEA2C6D8D7A3428602403718E9AFB663C0637D8FEF447BE8F0EAEADE05137B94EC6A9DBB9222119D0CC41FDBC6F2796CF34B488D540148BF613CAEFAEE521E92D435BC25AB66409F5DC0B12DCACBB9DFA10AACFB9E90A9F05939133B9D9681A47955DD6FA349A52F98654854414DEAD46B452AAD9EDA73AAD7B3E350F29EEFABED7E7D');
INSERT INTO "journal" VALUES('acme',33,1772452800000,'acme','decide_escalation','system','rsv_19cae6b660017eafb053f8e4fb0338c24',NULL,NULL,'',NULL,'a6b7b98d64ae4424a881dad6d4e4356e631a9f8594cc5fd3f74dc32f8de74499',2,X'AB564A494DCE2C860443620128044061955A9C9C988314B9068696C989A96649BA66660606BAE6A9A986BA49962689BA8686E6E64906062646A9464610CB0A80F10A0EC1ECD4CA78A88145486E870A419D0EB706EC3646A8DB08BA1A009DBB873A42C28E930FDFB94C68DEA2C6DFB347B849AD72D13BCCA44825ECD917359ACC8730A8480FD59FF23E399A18CD869E9C39A15794FA016229BFB9082F113DD6BE84ABCCAEF81E8FE5D0F06E769A0DC190015BB0E6B70C36F5871C559A20C9F4CB2047DF86148B12C20535D351E2530AA74122DAB9BFAC701990F093D0F92261E6CE9C11EBDB65236D4150612866');
INSERT INTO "journal" VALUES('acme',34,1772452800000,'acme','release','key:admin:acme:','rsv_19cae6b660017eafb053f8e4fb0338c24',NULL,NULL,'',NULL,'04091e0f5d4eefb2751269e0aef6f651063ab26b9107f384573f9b84c4a2cb38',2,X'C3630B3C6688702C00FDED27F419A0460D83F9C20AA7E39EEA1EFFC05592AB8C8CB58C5F359CA20F0B95EE785CA0FC918E83EB17C9A2C54F523F312ADF3A587F0CD3822E0DDEF6C272371C0A99B968665408478CDB4B450C53A6B7B98D64AE4424A881DAD6D4E4356E631A9F8594CC5FD3F74DC32F8DE74499');
INSERT INTO "journal" VALUES('acme',35,1772452800000,'acme','reserve','key:admin:acme:','rsv_19cae6b6600394025daeda62476f6b323',NULL,NULL,'',NULL,'4d01f0357e3e2eb519fc9246592a9a5d13a3932416d448283d39f68fe38eb3be',2,X'AB468E2843733D035054A5162727E680AD2A292A4DC51306C0404A015A169F58000ABAC41C94F0C8492C4A078625D8891003616E6084BA81A0EB0049642B7689F34E0DA15CE0D3AF91AE92D68AE092389828ED00255F157DDC703B1D54F3BB5DD723BCCF87F266344059CFDCD7890B65CBC2961608B789BC11F60C93DB8E517AE2DD4716ECBC08E803178F66FC6D19B1A61EB3ED3A3E3F964BC54E941CA8B78E20D701568D769482F556E3372912F817B761220228AD98DB16CE4E04091E0F5D4EEFB2751269E0AEF6F651063AB26B9107F384573F9B84C4A2CB38');
INSERT INTO "journal" VALUES('acme',36,1772452800000,'acme','pause','key:admin:acme:','144fc9a3ea7680ba4a6267b99bbb0455',NULL,NULL,'',NULL,'3aacd3373b63fb7708064449ee3aebf022135a9c34be6c4bedcd7b5e8a122d32',2,X'4309C4E4A2C4F21CA0F741BA40A10714F22C51C82C56282E294DCE56C8CC534854C8C9CF2FC00C16903B0A124B8B53B1D90100CAD335ED51B44314987B3FE0E66E33CD736E91673F09DBB0447E3252BE1F76A1F8B7EB936ABC7EA58D2A066DF89F06AD454A390D9F5F236514F64B8CCA5726DCD01DFC05BBF75F789FAD9F58D8C787634D01F0357E3E2EB519FC9246592A9A5D13A3932416D448283D39F68FE38EB3BE');
INSERT INTO "journal" VALUES('acme',37,1772452800000,'acme','publish_envelope','key:admin:acme:','7ca41fd1c97f8c5a388ea7482fba467a',NULL,NULL,'',NULL,'af270c6b9d19b5ae1bee92003c89f20a1f2c48f04516bf0f85370681e467e2ad',2,X'6C523D0BC23010FD2FD92BD7880E378B62970EDAC5A5A449B0A134916B83D45FEF1D85E2206479C7DD0BEF834D7C896CEF5AB60095067D2C605F80BE971A01F8ED00E0C14CDB6227060F7E41E3C610D1D8D1E3EA3FCFCB831C08CCC445B1B2DBDC4E3C88DC2C0653CF05725B0089567D79FA895609A788F11492E0317139FEA6216CED3BD1A070A6EC79129ED1CC99E42FBF547D77B1A10ED5B9F95CBF1CCD5B0BC2201880E17F149A2074B966D26729DBB09CDEED50B48343D842EAD7B775F1DCBE2F561DCCE097E052A0D0DF6941C4B345AAA8B18D250999613CAB3C9FF47E94E634C7DC87CAEA21D6C67ECDB0D0DC8FCA99B9BBA6023DCA64EB5E34561C26B4DB5ECDF9F8A9891B1D3FBCDAFF03A2ECED22995C899BD440254B36EFD58F043258611086C1F02BD988038FDBA0CC3219C26CD55BD31DD4B66C8775A16F3FA3A740FE8FE44BC8EC3E92DC4DFD5E51FB0154D5ACEFC582AE1E517A34216D7545D39F9A8596112471DE3E7BBAAF67DA7BA5CE2EEA34969E7D745F74EC97462302B30EE679CB3DB3585E828BB2C0ED6E6B3AE685CBEC50E749D4C75F8E7D3C83A6417D1076EE8B5015F6FAA760EE76100401000ABF516B836A5CDA48D20A1766227702561A3F3A35E7DBA7B767DFCE621DF5058F0D07FAA76C5F278ECD3ACF96CE768A64AB35D20923099A44BA7A6194A3CB07D64913A2CDB47F96B083C39D5351A7C7EFB52269C0268CDFB796C433EE69D9E0131EDA0B8A6C906BBB2DC287EF5E0048741E3D18ABE813707DF8CF25B1C2C2C5C324D83BA92C2CC71198164A2A0BC0919E57969A034C5C4091B2D4A26260C257B232ACE5AA562AC8CFC94CCE4C2D56B2AA566202A51F46A5DA5A2E46462002005A0803510275430DB0B45B953065BE80E45E1A4547EF3810D82085143576F35C89449D56ABDE039EF8A725F09A26BE062305A080EBAFBA6A3FB77EDFEF1D166DF16CF59A2147321E42B7832A90C004493AACD3373B63FB7708064449EE3AEBF022135A9C34BE6C4BEDCD7B5E8A122D32');
INSERT INTO "journal" VALUES('acme',38,1772452800000,'acme','request_reservation','key:peer:acme:them','rsv_504f7af28e536e5c8cb183830315755d',NULL,NULL,'',NULL,'5bfaa196dd6fbfab8403094bed79e85cb56f8bb7c2dfbd8d2e7ff9123cc31bd1',2,X'75D2C10A02211006E077E96ECCBA14E1B937A82E7B113163A36C405758E8E5FBC78D6A61030F22E3C87CBF402C43CF096A367B4C5D43CF3713C6E04B75F32521712FAAA7C31E073592902DCCCC4A93DE2A6A15E963B33344581D6A2E89A39D88593C873E44C9C08DD6452E0FB9BA59937C0C145DF9FC6DB5849E98A1F7A1969D6A74BB1007FFBE5A7215BAB39B0FFF9FE5DD304EA44F3C3EE37A018EF402A2CC654973A9C04FA02D737FD19D9D0D67D110EA6B0708CC75EE14F1429F8B4365FAE75D2C3D6C2D25C104F1777783CE0CE751AFCDB340C942F83DA56F6159AC996400DC2E62DBF38B0FBB6675649C90677835A4A8450C78D82E09CD28644CAE69A8D8EDCEF952D03637B10E9C057466B0A99D60D81E75D888558AE558985582C906F3BA35434496F9FE3408659DADF75BDD50F04893530FFE843BA789AF270C6B9D19B5AE1BEE92003C89F20A1F2C48F04516BF0F85370681E467E2AD');
INSERT INTO "journal" VALUES('acme',39,1772452800000,'acme','reserve','key:admin:acme:','rsv_19cae6b6600789baf85c4fa307c0fab09',NULL,NULL,'',NULL,'4865d41f16230e47673986651f912c800a9671930e26616e1510254d0666e490',2,X'AB468E28233D03504CE18B6146824182C76B3A5023505C0000504F7AF28E536E5C8CB183830315755D49DD652E0C914A05BC25974762CC211F72B12D802F9CAF97545ACCFE3657CC571CB15B21FFBA21498153730B57C08468504F7AF28E536E5C8CB183830315755DF25BDAAB19E195C035F9C87768463A9F513F1C8234891C2C3D4A7177EDE204565D2473A4E82A25DC3CE264FD683F2DF665DA5067FEFB98BE559D3DF82AF860ED5BFAA196DD6FBFAB8403094BED79E85CB56F8BB7C2DFBD8D2E7FF9123CC31BD1');
INSERT INTO "journal" VALUES('acme',40,1772452800000,'acme','commit','key:admin:acme:','rsv_19cae6b6600789baf85c4fa307c0fab09',NULL,NULL,'',NULL,'3874a7f1553990de8427334b28fccc6f5b18c63f984ad817824d6c608d2c490b',2,X'A3AD2D3AE054C1886A2500AFEEA717E59E4BC6A8FB066076675141FB4370DC57349415199842327B41F2827453335ECA22A136221C427B77B5050A3CE584F3BB058BC5A2E4B3501AB09AA54566A2BF82B76205002190633459366270639E3402C2AA1ECA6348C925C652CFF8FEAAA5552E50AADB4A6C4EB661DF23504F7AF28E536E5C8CB183830315755DADC36D646145AB340CABCB67194815F4969C8F98BA99F84374486899AB6F3D9ED2C22841D29B6105AD524A2933D7D8E7C227BAB14A3E1BC1592D6688D6E381394865D41F16230E47673986651F912C800A9671930E26616E1510254D0666E490');
INSERT INTO "journal" VALUES('acme',41,1772452800000,'acme','commit','key:admin:acme:','rsv_504f7af28e536e5c8cb183830315755d',NULL,NULL,'',NULL,'09e7d5abd3ec4e201a3f373e4fc832d0fe0148b5f9dfaade06cd85cc1ac21215',2,X'0369077A390F18BB1989C519207FE1F334AACD39F989A886E2B60E6A04345D55030D85BA8F11D53D002302A36D0C0846329B80C98B44C7E7E2E00E2DD33D5F10FE5DB38A91CE630DA5C8065B1B3661FFB0887BFF7739E2D1F7599385D4BD5B1038DE8D089E8BAD4543E69A1AD7B76648A7ABADBEECE5E29877A2AEB0DAAC7F9616C854F3C3B6AF0D185FD12F6CAFF6FF8ECF6DDDA67C62793A5C55CF207C74CB91313665739A9FD6C5B4368D0C2B2EF8DA7F5E160E9B334AD5C2E51DE81678E686886FD9DD0416740C1ED4CCC994E59E7DFE9C5A8BC185B29BC23F438EB62C9DA45EBB288502F0A727AE6D26E7770A3E129E2B5CA9B4E13A6E3874A7F1553990DE8427334B28FCCC6F5B18C63F984AD817824D6C608D2C490B');
INSERT INTO "journal" VALUES('acme',42,1772452800000,'acme','escalate','key:agent:acme:','0ba82003-d0a2-4896-b4ee-c917126fb3cd',NULL,NULL,'',NULL,'40f156b053ad36ce8fec4688f382861d85fbccca4550978df1518e8b57803931',2,X'43B325B538393107ACD88A096C7832306EB0E90300EFC242829EF4D5B2CB7FD6B95961EB115314F47718BB5823736878D3809B416E131B1C1CFE0DCF9ACB5EBBDA64513E5CC12DD0928CF6C72D546FF71FA5902CB009E7D5ABD3EC4E201A3F373E4FC832D0FE0148B5F9DFAADE06CD85CC1AC21215');
CREATE TABLE kept_uploads (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	account_id TEXT NOT NULL, 
	compared_at BIGINT NOT NULL, 
	sent_at BIGINT NOT NULL, 
	figures TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "kept_uploads" VALUES('rec_19cae6b660020ad4e652c0bada9ca43bc','acme','04365a7a68f72c22bb71995154826e29',1772452800000,1772452800000,'eJx1kE9rwzAMxb/K0DkF22mdP9eyXXco2yWU4dhyY3Ds4qTtSsh3r9IVSg/zwej39B4SmqB13kM9Af4eYxoHqJsJguoRarDO44pBBjamXo2kfHxuv3Zv2903iUOnxEaSiKqV1UZKYaUpeYtrUajc6rayhS7XxkhCo8tccI4VWquk5IxRP7cUYQbmfQbHFM/OYFoWIHTmUehOpQMu0DS8KLhgj5eBgCycvH9+ZOfvqwr2VBh1XUIvEZIvXfT480/zFHQM1qUeDV1kJrdKwYXDfRXCwQVNd7nPI/Po/B/MN9NcYjw=');
CREATE TABLE keys (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	secret_hash TEXT NOT NULL, 
	role TEXT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	operator_id TEXT, 
	label TEXT, 
	created_at BIGINT NOT NULL, 
	revoked_at BIGINT, expires_at BIGINT, 
	PRIMARY KEY (id)
);
INSERT INTO "keys" VALUES('key_3a53983d742a7536','acme',4,'9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c','agent','acme/lab',NULL,NULL,NULL,1770724800000,NULL,NULL);
CREATE TABLE late_spend (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	billed_day_id TEXT NOT NULL, 
	cost BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "late_spend" VALUES('19602bba3fa5eb98ec3a13deff6483fd','acme',23,'8583749e5ebd68e66105c6dbc6150411',250000000);
CREATE TABLE loans (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	peer TEXT NOT NULL, 
	lent BOOLEAN NOT NULL, 
	request TEXT, 
	task_id TEXT NOT NULL, 
	task_fingerprint TEXT, 
	created_at BIGINT NOT NULL, 
	decide_by BIGINT NOT NULL, 
	record TEXT, 
	signature TEXT, 
	envelope TEXT, 
	cap_check TEXT, 
	billed TEXT, 
	stalls_at BIGINT, 
	silent BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "loans" VALUES('rsv_504f7af28e536e5c8cb183830315755d','acme',41,'acme','them',1,'{"authority_scope":"task:execute","currency":"USD","expires_at":"2026-03-02T18:00:00Z","from_operator":"them","max_amount":"5.00","period":"2026-03","request_id":"8ef402a2cc654973a9c04fa02d737fd1","root_task_id":"task-123","to_operator":"us"}','dfea122f09d7257bda016cbd40d5c323',NULL,1772452800000,1772474400000,'{"amount":"1.50","authority_scope":"task:execute","cap_check":"fits","currency":"USD","envelope":{"approved_at":"2026-03-02T12:00:00.000Z","approved_by":"key:admin:acme:","cap":"150.00","name":"shared","version":1},"estimated":false,"evidence_hash":"h","expires_at":"2026-03-02T18:00:00Z","from_operator":"them","held_amount":"5.00","issued_at":"2026-03-02T12:00:00.000Z","issuer":"us","max_amount":"5.00","period":"2026-03","request_id":"8ef402a2cc654973a9c04fa02d737fd1","requested_at":"2026-03-02T12:00:00.000Z","reservation_id":"rsv_504f7af28e536e5c8cb183830315755d","root_task_id":"task-123","state":"committed","to_operator":"us","type":"settlement","version":2}','eyJhbGciOiJFUzI1NiIsImtpZCI6IjV6R3Jfd0NRb1YwX3pPWDFPamFnT2lMWEswQmpaYTkwbWYzWkt6QmlNZWsiLCJ0eXAiOiJKT1NFIn0.eyJhbW91bnQiOiIxLjUwIiwiYXV0aG9yaXR5X3Njb3BlIjoidGFzazpleGVjdXRlIiwiY2FwX2NoZWNrIjoiZml0cyIsImN1cnJlbmN5IjoiVVNEIiwiZW52ZWxvcGUiOnsiYXBwcm92ZWRfYXQiOiIyMDI2LTAzLTAyVDEyOjAwOjAwLjAwMFoiLCJhcHByb3ZlZF9ieSI6ImtleTphZG1pbjphY21lOiIsImNhcCI6IjE1MC4wMCIsIm5hbWUiOiJzaGFyZWQiLCJ2ZXJzaW9uIjoxfSwiZXN0aW1hdGVkIjpmYWxzZSwiZXZpZGVuY2VfaGFzaCI6ImgiLCJleHBpcmVzX2F0IjoiMjAyNi0wMy0wMlQxODowMDowMFoiLCJmcm9tX29wZXJhdG9yIjoidGhlbSIsImhlbGRfYW1vdW50IjoiNS4wMCIsImlzc3VlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImlzc3VlciI6InVzIiwibWF4X2Ftb3VudCI6IjUuMDAiLCJwZXJpb2QiOiIyMDI2LTAzIiwicmVxdWVzdF9pZCI6IjhlZjQwMmEyY2M2NTQ5NzNhOWMwNGZhMDJkNzM3ZmQxIiwicmVxdWVzdGVkX2F0IjoiMjAyNi0wMy0wMlQxMjowMDowMC4wMDBaIiwicmVzZXJ2YXRpb25faWQiOiJyc3ZfNTA0ZjdhZjI4ZTUzNmU1YzhjYjE4MzgzMDMxNTc1NWQiLCJyb290X3Rhc2tfaWQiOiJ0YXNrLTEyMyIsInN0YXRlIjoiY29tbWl0dGVkIiwidG9fb3BlcmF0b3IiOiJ1cyIsInR5cGUiOiJzZXR0bGVtZW50IiwidmVyc2lvbiI6Mn0.XDnmgU1e29C1E2n94jmn3YGEvv2nfimH4i8LZ5avjRB-0OiczH_MXKrFTn7CBIH252xcTOBW7dsruDvAVVNs9A','{"approved_at":"2026-03-02T12:00:00.000Z","approved_by":"key:admin:acme:","cap":"150.00","currency":"USD","name":"shared","operator_id":"us","org_id":"acme","period":"month","share_work":true,"signature":"eyJhbGciOiJFUzI1NiIsImtpZCI6IjV6R3Jfd0NRb1YwX3pPWDFPamFnT2lMWEswQmpaYTkwbWYzWkt6QmlNZWsiLCJ0eXAiOiJKT1NFIn0.eyJhcHByb3ZlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImFwcHJvdmVkX2J5Ijoia2V5OmFkbWluOmFjbWU6IiwiY2FwIjoiMTUwLjAwIiwiY3VycmVuY3kiOiJVU0QiLCJuYW1lIjoic2hhcmVkIiwib3BlcmF0b3JfaWQiOiJ1cyIsIm9yZ19pZCI6ImFjbWUiLCJwZXJpb2QiOiJtb250aCIsInNoYXJlX3dvcmsiOnRydWUsInR5cGUiOiJlbnZlbG9wZSIsInZlcnNpb24iOjF9.w6Va4q4tQXNZiSBkLeGSARwDDgMpGJyDsNajDEDtpK9ImAWdm0YFToqf33b9Huo3ueIhAXd7Dax8DH4SKbvVlA","type":"envelope","version":1}','{"limits":[{"held":"3.50","limit":"max_cost_usd_per_period","max":"50.00","org_id":"acme","percent_used":7.01,"policy":"minute","policy_version":1,"remaining":"46.4944999","requested":"5.00","resets_at":"2026-03-02T12:01:00Z","spent":"0.0055001","status":"ok"},{"held":"3.50","limit":"cap","max":"150.00","org_id":"acme","percent_used":2.67,"policy":"shared","policy_version":1,"remaining":"145.9944999","requested":"5.00","resets_at":"2026-04-01T00:00:00Z","spent":"0.5055001","status":"ok"},{"held":"0.00","limit":"max_cost_usd_per_task","max":"15.00","org_id":"acme","percent_used":0.0,"policy":"tasks","policy_version":1,"remaining":"15.00","requested":"5.00","resets_at":null,"spent":"0.00","status":"ok","task_id":"task-123"},{"held":"3.50","limit":"max_cost_usd_per_period","max":"100.00","org_id":"acme","percent_used":12.51,"policy":"year","policy_version":1,"remaining":"87.4944999","requested":"5.00","resets_at":"2027-01-01T00:00:00Z","spent":"9.0055001","status":"ok"}],"result":"fits"}',NULL,NULL,0);
CREATE TABLE opening_balances (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	org_id TEXT NOT NULL, 
	source TEXT NOT NULL, 
	agent_id TEXT, 
	goal_id TEXT, 
	task_id TEXT, 
	trace_id TEXT, 
	capability TEXT, 
	operation TEXT, 
	provider TEXT, 
	model TEXT, 
	billing_account TEXT, 
	loan_id TEXT, 
	from_operator TEXT, 
	to_operator TEXT, 
	envelope TEXT, 
	tags TEXT, 
	lineage TEXT, 
	at BIGINT NOT NULL, 
	cost BIGINT NOT NULL, 
	tokens BIGINT NOT NULL, 
	compute_ms BIGINT NOT NULL, 
	events BIGINT NOT NULL, 
	errors BIGINT NOT NULL, 
	unpriced_events BIGINT NOT NULL, 
	unpriced_commits BIGINT NOT NULL, 
	estimated_cost BIGINT NOT NULL, 
	reservations BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "opening_balances" VALUES('19c476c3600-4340690864e782e7656a','acme','acme','event','researcher',NULL,NULL,NULL,NULL,NULL,'openai',NULL,NULL,NULL,NULL,NULL,NULL,'{"customer":"Zoë"}','[{"agent_id":null,"provider":null},{}]',1770724800000,2000000000,0,0,1,0,0,0,0,0);
INSERT INTO "opening_balances" VALUES('19c476c3600-2d66c320be17c490e43e','acme','acme','commit',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{"customer":"Zoë"}',NULL,1770724800000,0,0,0,0,0,0,0,0,1);
CREATE TABLE orgs (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "orgs" VALUES('acme/lab','acme');
CREATE TABLE outbox (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	lane TEXT NOT NULL, 
	sequence BIGINT NOT NULL, 
	payload TEXT, 
	created_at BIGINT NOT NULL, 
	due_at BIGINT NOT NULL, 
	attempts BIGINT NOT NULL, 
	last_error TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "outbox" VALUES('36d7a4158c1247c253d25a3bfdde3e5a','acme','escalation','906db57c8c8f2d56d9a7f970d62570ed',1,'{"action":"escalate","id":"9dbb873a42c28e930fdfb94c68dea2c6"}',1772452800000,1772452800000,0,NULL);
INSERT INTO "outbox" VALUES('353400ff87a90dbc92247f67c461fc9f','acme','escalation','479e668b89359779c31b1a79a5b25b5e',2,'{"action":"escalate","id":"d68ae092389828ed00255f157ddc703b"}',1772452800000,1772452800000,0,NULL);
INSERT INTO "outbox" VALUES('82e69a9af82a53259c14451d81014b56','acme','peer','595bd934dbfa7ae1effda8e73b989947',3,'{"action":"post","peer":"them","statement_id":"b4368d0c2b2ef8da7f5e160e9b334ad5","subject":"rsv_504f7af28e536e5c8cb183830315755d"}',1772452800000,1772452800000,0,NULL);
INSERT INTO "outbox" VALUES('5a42e4c5c2d89d17fa43236c34a2ca79','acme','peer','7a7bec68d45b79c0c5a7485485218d9b',4,'{"action":"post","peer":"them","statement_id":"a2aeb0daac7f9616c854f3c3b6af0d18","subject":"0bdf22e60ccdfad94d84439b945bcc88"}',1772452800000,1772452800000,0,NULL);
CREATE TABLE pauses (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	task_id TEXT, 
	tags TEXT, 
	resumable_from TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	paused_at BIGINT NOT NULL, 
	paused_by TEXT NOT NULL, 
	until BIGINT, 
	resumed_at BIGINT, 
	resumed_by TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "pauses" VALUES('144fc9a3ea7680ba4a6267b99bbb0455','acme',36,'acme','crawler',NULL,NULL,'acme','It is stuck in a loop',1772452800000,'key:admin:acme:',NULL,NULL,NULL);
CREATE TABLE peers (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	url TEXT, 
	sealed TEXT, 
	keys TEXT, 
	retired_keys TEXT, 
	dropped_keys TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "peers" VALUES('them','default',2,'http://them.invalid','gAAAAABrNG8nNC4KdrYBs3DUbX_doNxGjZZaCUknWlgEs3UcUjdu_3rpJDqtYUGerv8PhsBvA9yqMeNFjIOSWcy-s0Tl3DGMag==','[{"alg":"ES256","crv":"P-256","kid":"L7Dp3ry5M9taRMDXInpt8burJPG-9lZjZNCO_-wtsNI","kty":"EC","use":"sig","x":"17ovu5au8EjT4XPpk08k0dDmNJhQVvDxs6u7WwyQ2tE","y":"4AXHnub_gif4PxHlnBRxzwd6byag-uYrk9j8ddk-_L8"}]','[]','[]');
CREATE TABLE policies (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	version BIGINT NOT NULL, 
	terms TEXT, 
	top_ups TEXT, 
	updated_at BIGINT NOT NULL, 
	updated_by TEXT NOT NULL, locked_by TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "policies" VALUES('a2bdf3d0b0660c71ba3378d92f060ea0','acme',5,'acme','year','policy',1,'{"max_cost_usd_per_period":"100.00","mode":"enforce","period":"year","time_zone":"UTC","warn_at_percent":80.0}',NULL,1770724800000,'key:admin:acme:',NULL);
INSERT INTO "policies" VALUES('bdef0c9e36b5b81025a65dc2e7b991f4','acme',6,'acme','customers','policy',1,'{"max_cost_usd_per_period":"20.00","mode":"enforce","month_start_day":15,"period":"month","tags":{"customer":"*"},"time_zone":"UTC","warn_at_percent":80.0}',NULL,1770724800000,'key:admin:acme:',NULL);
INSERT INTO "policies" VALUES('66bfb172bfc7466f2c76cf9b44558efc','acme',7,'acme/lab','models','policy',1,'{"max_cost_usd_per_period":"30.00","mode":"enforce","model":"gpt-4o*","period":"month","time_zone":"UTC","warn_at_percent":80.0}',NULL,1770724800000,'key:admin:acme:','acme');
INSERT INTO "policies" VALUES('e8167ff01df3b82354e75e8c6eedbb32','acme',8,'acme','tasks','policy',1,'{"max_cost_usd_per_task":"15.00","mode":"enforce","period":"month","time_zone":"UTC","warn_at_percent":80.0}',NULL,1770724800000,'key:admin:acme:',NULL);
INSERT INTO "policies" VALUES('4337f0ce5ce4f7dec20a964d64129423','acme',9,'acme','minute','policy',1,'{"max_cost_usd_per_period":"50.00","mode":"enforce","period":"minute","time_zone":"UTC","warn_at_percent":80.0}',NULL,1770724800000,'key:admin:acme:',NULL);
INSERT INTO "policies" VALUES('7ca41fd1c97f8c5a388ea7482fba467a','acme',37,'acme','shared','envelope',1,'{"approved_at":"2026-03-02T12:00:00.000Z","approved_by":"key:admin:acme:","cap":"150.00","currency":"USD","name":"shared","operator_id":"us","org_id":"acme","period":"month","share_work":true,"signature":"eyJhbGciOiJFUzI1NiIsImtpZCI6IjV6R3Jfd0NRb1YwX3pPWDFPamFnT2lMWEswQmpaYTkwbWYzWkt6QmlNZWsiLCJ0eXAiOiJKT1NFIn0.eyJhcHByb3ZlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImFwcHJvdmVkX2J5Ijoia2V5OmFkbWluOmFjbWU6IiwiY2FwIjoiMTUwLjAwIiwiY3VycmVuY3kiOiJVU0QiLCJuYW1lIjoic2hhcmVkIiwib3BlcmF0b3JfaWQiOiJ1cyIsIm9yZ19pZCI6ImFjbWUiLCJwZXJpb2QiOiJtb250aCIsInNoYXJlX3dvcmsiOnRydWUsInR5cGUiOiJlbnZlbG9wZSIsInZlcnNpb24iOjF9.w6Va4q4tQXNZiSBkLeGSARwDDgMpGJyDsNajDEDtpK9ImAWdm0YFToqf33b9Huo3ueIhAXd7Dax8DH4SKbvVlA","type":"envelope","version":1}',NULL,1772452800000,'key:admin:acme:',NULL);
CREATE TABLE postings (
	book TEXT NOT NULL, 
	sequence BIGINT NOT NULL, 
	entry BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	goal_id TEXT, 
	task_id TEXT, 
	trace_id TEXT, 
	capability TEXT, 
	operation TEXT, 
	provider TEXT, 
	model TEXT, 
	billing_account TEXT, 
	tags TEXT, 
	at BIGINT NOT NULL, 
	loan_id TEXT, 
	from_operator TEXT, 
	to_operator TEXT, 
	envelope TEXT, 
	cost BIGINT NOT NULL, 
	tokens BIGINT NOT NULL, 
	compute_ms BIGINT NOT NULL, 
	events BIGINT NOT NULL, 
	errors BIGINT NOT NULL, 
	unpriced_events BIGINT NOT NULL, 
	unpriced_commits BIGINT NOT NULL, 
	estimated_cost BIGINT NOT NULL, 
	event_id TEXT, 
	reservation_id TEXT, basis TEXT, 
	PRIMARY KEY (book, sequence)
);
INSERT INTO "postings" VALUES('acme',4,13,'acme','researcher',NULL,'long','long','&reason.plan','plan','openai',NULL,NULL,NULL,1770724800000,NULL,NULL,NULL,NULL,4000000000,0,0,1,0,0,0,0,'a311af3419e43ba5231d37fbf420b751','rsv_19c476c3600310db29ece5b6df1b24a84',NULL);
INSERT INTO "postings" VALUES('acme',6,14,'acme','researcher',NULL,NULL,'billed','&reason.plan','plan','openai',NULL,NULL,NULL,1771243200000,NULL,NULL,NULL,NULL,1000000000,0,0,1,0,0,0,0,'57c19307a3a1f89cd49a26fc528c0710',NULL,NULL);
INSERT INTO "postings" VALUES('acme',7,17,'acme',NULL,NULL,NULL,NULL,NULL,NULL,'openai',NULL,'main',NULL,1770724800000,NULL,NULL,NULL,NULL,1000000000,0,0,0,0,0,0,0,NULL,NULL,'{"against":[],"sign":1}');
INSERT INTO "postings" VALUES('acme',8,17,'acme',NULL,NULL,NULL,NULL,NULL,NULL,'openai',NULL,'main',NULL,1771243200000,NULL,NULL,NULL,NULL,500000000,0,0,0,0,0,0,0,NULL,NULL,'{"against":[],"sign":1}');
INSERT INTO "postings" VALUES('acme',10,23,'acme','researcher',NULL,NULL,'billed','&reason.plan','plan','openai',NULL,NULL,NULL,1771246800000,NULL,NULL,NULL,NULL,250000000,0,0,1,0,0,0,0,'57c19307a3a1cbb26518bdeb158e4853',NULL,NULL);
INSERT INTO "postings" VALUES('acme',11,23,'acme',NULL,NULL,NULL,NULL,NULL,NULL,'openai',NULL,'main',NULL,1771243200000,NULL,NULL,NULL,NULL,-500000000,0,0,0,0,0,0,0,NULL,NULL,'{"against":[],"sign":-1}');
INSERT INTO "postings" VALUES('acme',12,23,'acme',NULL,NULL,NULL,NULL,NULL,NULL,'openai',NULL,'main',NULL,1771243200000,NULL,NULL,NULL,NULL,250000000,0,0,0,0,0,0,0,NULL,NULL,'{"against":[{"cost":250000000,"group":{"first_day":1771200000000,"last_day":1771200000000,"provider":"openai"}}],"sign":1}');
INSERT INTO "postings" VALUES('acme',14,25,'acme','Zoë 🤖
',NULL,NULL,'run-1','&reason.plan','plan',NULL,NULL,NULL,'{"customer":"Zoë"}',1772452800000,NULL,NULL,NULL,NULL,100,7,0,1,0,0,0,0,'6a2979d0c9ae56d247a70d54d8b32af9',NULL,NULL);
INSERT INTO "postings" VALUES('acme',18,26,'acme','researcher',NULL,NULL,'run-1','&reason.plan','plan',NULL,'house',NULL,NULL,1772452800000,NULL,NULL,NULL,NULL,1000000,500,0,1,0,0,0,0,'6a2979d0c9aec1d022257600fbc2f95e',NULL,NULL);
INSERT INTO "postings" VALUES('acme',19,26,'acme/lab','researcher',NULL,NULL,'spans','&reason.plan','plan',NULL,'gpt-4o',NULL,NULL,1772452800000,NULL,NULL,NULL,NULL,3500000,1100,0,1,0,0,0,0,'9f0b0eaa86cdfc532ca7f3174d2e429f',NULL,NULL);
INSERT INTO "postings" VALUES('acme',20,26,'acme/lab','researcher',NULL,NULL,'spans','&reason.plan','plan',NULL,'gpt-4o',NULL,NULL,1772452800000,NULL,NULL,NULL,NULL,0,0,0,1,0,0,0,0,'9f0b0eaa86cd6104f729cea7ae8b501b',NULL,NULL);
INSERT INTO "postings" VALUES('acme',55,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c45b70787870a976a63584',NULL,NULL);
INSERT INTO "postings" VALUES('acme',56,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c483de712b4f4e83b437e4',NULL,NULL);
INSERT INTO "postings" VALUES('acme',57,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c42adca7df93afb4763bdc',NULL,NULL);
INSERT INTO "postings" VALUES('acme',58,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c4b11ddd8bf427830552cc',NULL,NULL);
INSERT INTO "postings" VALUES('acme',59,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c49e78d49902554e7b4bde',NULL,NULL);
INSERT INTO "postings" VALUES('acme',60,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c4658e308be94b7066b838',NULL,NULL);
INSERT INTO "postings" VALUES('acme',61,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c4e0be810cc9b34edf38f4',NULL,NULL);
INSERT INTO "postings" VALUES('acme',62,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c4e11c4a83fad62e47be35',NULL,NULL);
INSERT INTO "postings" VALUES('acme',63,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c445e4724fe4a414d0a564',NULL,NULL);
INSERT INTO "postings" VALUES('acme',64,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c4596e18fcff3360f0e652',NULL,NULL);
INSERT INTO "postings" VALUES('acme',65,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c43be0e29fbf6b3d99ac8a',NULL,NULL);
INSERT INTO "postings" VALUES('acme',66,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c4d3071e8425d4dbc33a8d',NULL,NULL);
INSERT INTO "postings" VALUES('acme',67,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c4efcc5dd269c814795321',NULL,NULL);
INSERT INTO "postings" VALUES('acme',68,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c4bb0ca8664ca03b27a840',NULL,NULL);
INSERT INTO "postings" VALUES('acme',69,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c4e9848693ea7f45779a4a',NULL,NULL);
INSERT INTO "postings" VALUES('acme',70,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c4b640cd99622df44a276e',NULL,NULL);
INSERT INTO "postings" VALUES('acme',71,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c4150d48b08e96b12086f9',NULL,NULL);
INSERT INTO "postings" VALUES('acme',72,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c4d3e370e18f87447f8066',NULL,NULL);
INSERT INTO "postings" VALUES('acme',73,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c49e88a4223533e486adba',NULL,NULL);
INSERT INTO "postings" VALUES('acme',74,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c450e6887c4a4ad5721c22',NULL,NULL);
INSERT INTO "postings" VALUES('acme',75,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c4f72ae32f2e37557789cd',NULL,NULL);
INSERT INTO "postings" VALUES('acme',76,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c4262df41e00f23100e210',NULL,NULL);
INSERT INTO "postings" VALUES('acme',77,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c4f5f71f64956d1b840aa3',NULL,NULL);
INSERT INTO "postings" VALUES('acme',78,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c42170aa0c5c69b7fd1a1c',NULL,NULL);
INSERT INTO "postings" VALUES('acme',79,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c4d8793327ec8f1bf49013',NULL,NULL);
INSERT INTO "postings" VALUES('acme',80,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c49e98497aaeb0a1e3e3af',NULL,NULL);
INSERT INTO "postings" VALUES('acme',81,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c4c2c22ae38e0710561188',NULL,NULL);
INSERT INTO "postings" VALUES('acme',82,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c4c5fee318eac1f8f6bada',NULL,NULL);
INSERT INTO "postings" VALUES('acme',83,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c46399d73eb004ab3d3e3d',NULL,NULL);
INSERT INTO "postings" VALUES('acme',84,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c4befb9d1d65a43ffcf26e',NULL,NULL);
INSERT INTO "postings" VALUES('acme',85,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c412b16fa38f32bd26c388',NULL,NULL);
INSERT INTO "postings" VALUES('acme',86,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c4ffd2bfaa52e00074d80e',NULL,NULL);
INSERT INTO "postings" VALUES('acme',87,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,10000000,1,0,1,0,0,0,0,'9667c6eb95c4dac5acf1f30ff295df56',NULL,NULL);
INSERT INTO "postings" VALUES('acme',88,27,'acme','researcher',NULL,NULL,'tree','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452000000,NULL,NULL,NULL,NULL,170000000,17,0,1,0,0,0,0,'9667c6eb95c4fcdc9733bfa27a196039',NULL,NULL);
INSERT INTO "postings" VALUES('acme',89,28,'acme','researcher',NULL,NULL,'run-1','&reason.plan','plan',NULL,'house',NULL,NULL,1772452800000,NULL,NULL,NULL,NULL,-1000000,-500,0,-1,0,0,0,0,'6a2979d0c9aec1d022257600fbc2f95e',NULL,NULL);
INSERT INTO "postings" VALUES('acme',90,28,'acme','researcher',NULL,NULL,'run-1','&reason.plan','plan',NULL,'house',NULL,NULL,1772452800000,NULL,NULL,NULL,NULL,2000000,500,0,1,0,0,0,0,'6a2979d0c9aec1d022257600fbc2f95e',NULL,NULL);
INSERT INTO "postings" VALUES('acme',93,40,'acme','researcher',NULL,'task-123','lent','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452800000,'rsv_504f7af28e536e5c8cb183830315755d','them',NULL,'shared',1500000000,0,0,1,0,0,0,0,'f84fc045eb475ae308c2eb8c582c823a','rsv_19cae6b6600789baf85c4fa307c0fab09',NULL);
CREATE TABLE prices (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	model TEXT NOT NULL, 
	since BIGINT, 
	version BIGINT NOT NULL, 
	terms TEXT, 
	updated_at BIGINT NOT NULL, 
	updated_by TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "prices" VALUES('cc55907107c416d21dc8ca21c252ab76','acme',3,'acme','house',NULL,1,'{"input_mtok":"2.00","model":"house","output_mtok":"8.00"}',1770724800000,'key:admin:acme:');
CREATE TABLE push_configs (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	task_id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	sealed TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE reconciliations (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	billing_account TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	result TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "reconciliations" VALUES('rec_19c7aebce00c7145a25acc05e4e4c9166','acme',17,'acme','main',1771588800000,'{"adjusted_usd":"1.50","applied":true,"billing_account":"main","buckets":[{"applied":true,"billed_usd":"7.00","closed":true,"day":"2026-02-10","delta_usd":"1.00","model":null,"recorded_usd":"6.00","status":"underreported","unreported_usd":"1.00"},{"applied":true,"billed_usd":"1.50","closed":true,"day":"2026-02-16","delta_usd":"0.50","model":null,"recorded_usd":"1.00","status":"underreported","unreported_usd":"0.50"}],"created_at":"2026-02-20T12:00:00Z","created_by":"key:admin:acme:","exports":[{"format":"FOCUS CSV","name":"file-0","sha256":"4dcbd38f8ba896cd4533ab824af7ec8d6ee790e3360a8e21861a26e6c28956d9"}],"org_id":"acme","reconciliation_id":"rec_19c7aebce00c7145a25acc05e4e4c9166","status":"underreported","total":{"billed_usd":"8.50","delta_usd":"1.50","recorded_usd":"7.00","status":"underreported","unreported_usd":"1.50"}}');
INSERT INTO "reconciliations" VALUES('rec_19cae6b660020ad4e652c0bada9ca43bc','acme',24,'acme','main',1772452800000,'{"adjusted_usd":"0.00","applied":false,"billing_account":"main","buckets":[{"applied":false,"billed_usd":"2.00","closed":true,"day":"2026-02-16","delta_usd":"0.75","model":null,"recorded_usd":"1.25","status":"underreported","unreported_usd":"0.75"}],"created_at":"2026-03-02T12:00:00Z","created_by":"key:admin:acme:","export_kept_until":"2026-03-09T12:00:00Z","exports":[{"format":"FOCUS CSV","name":"file-0","sha256":"eab695662f6d81be427a3fcb9f7c84dd67a3dc83211e9effa66100cb93f2f60d"}],"org_id":"acme","preview":{"adjusted_usd":"0.50","days":[{"billed_usd":"2.00","day":"2026-02-16","spend_usd":"1.50"}],"force":false},"reconciliation_id":"rec_19cae6b660020ad4e652c0bada9ca43bc","status":"underreported","total":{"billed_usd":"2.00","delta_usd":"0.75","recorded_usd":"1.25","status":"underreported","unreported_usd":"0.75"}}');
CREATE TABLE remainders (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	sequence BIGINT NOT NULL, 
	hash TEXT NOT NULL, 
	covers TEXT, 
	entry_stays BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "remainders" VALUES('000000000001-acme','acme',1,'f65e554083c94ffc6f1a3799b24baa55abbc93c74a6b341efa0945358a5f2057','{"accounts":{"04365a7a68f72c22bb71995154826e29":"518eee5990e5b9e5a5b6d7790e2579a00c4605c951ac21081c339ad1b71bc02f"}}',0);
INSERT INTO "remainders" VALUES('000000000002-acme','acme',2,'ae01185b8519275353dfff951acad473b4fc1b9b5fe600db1c80a3b8397cad58','{"report_tags":{"acme":"5430d094cddca41cfeb3f7d7efb582f4af91e08c649c35c6beb884924978826e"}}',0);
INSERT INTO "remainders" VALUES('000000000003-acme','acme',3,'d97d8e79b255c8f5b44bdbedf9149e817f5fb069bfd347ab978e5fb77304bd52','{"prices":{"cc55907107c416d21dc8ca21c252ab76":"4b2e58f301671458fdfeb0fd06493be38d81da157bee95abee1f882a543de339"}}',0);
INSERT INTO "remainders" VALUES('000000000004-acme','acme',4,'1b5f8c8ec737291ef291e1d97b77ed2fb80ab61edd227f48a6f6e0c09639743e','{"keys":{"key_3a53983d742a7536":"d1d44f35096339c279361050507424a44c418575413602ab1773eaa0bb602e86"}}',0);
INSERT INTO "remainders" VALUES('000000000005-acme','acme',5,'4e8d40b8c2ef07e631f144ea8b82d7e6757d034869b4970fe59f98711f972400','{"policies":{"a2bdf3d0b0660c71ba3378d92f060ea0":"23b61b1bfba13d7efa033d2433976d045ac4eb27d68e6444f341757a4c7b9f50"}}',1);
INSERT INTO "remainders" VALUES('000000000006-acme','acme',6,'aa2e1dd263680279cef0f67430e515c2166124f1ccf51fc324a68b9d7f08237c','{"policies":{"bdef0c9e36b5b81025a65dc2e7b991f4":"8977425dabfc8a069cd834b145b71e11fe7772a4bfe6f42809a975e3a0d48a3b"}}',1);
INSERT INTO "remainders" VALUES('000000000007-acme','acme',7,'bc290f4be49e8a9271f2340acacae8a4106a05869bf5835f9a7e101393fc0d0b','{"policies":{"66bfb172bfc7466f2c76cf9b44558efc":"d32d26e09656d8d7e9b9fb7641622a72ff5badc62127bd9cdf4e789518fb098e"}}',1);
INSERT INTO "remainders" VALUES('000000000008-acme','acme',8,'26d5acbd8ba3f5f1320d150c56bbf7e4d3f474c8d3e6a62e999913e322e263e1','{"policies":{"e8167ff01df3b82354e75e8c6eedbb32":"d2820e648b6eba9f403b4773cf2bd3053677760f41e6f9fbb3b8ef94c91fbfa0"}}',1);
INSERT INTO "remainders" VALUES('000000000009-acme','acme',9,'ffd5833a40308a67e5fa52986aed491c3610e9e75ca7a563103d4caaaae64768','{"policies":{"4337f0ce5ce4f7dec20a964d64129423":"98ff869e270423669af0e4d1b6d75a2ef48acd04356343276cf4521af27db689"}}',1);
INSERT INTO "remainders" VALUES('00000000000d-acme','acme',13,'85df0721834d517ab6a87f6e58e37c1df9ad3777cdb77b538f131e46791647c5','{"events":"22048a2ba7a68c0c9c2bb631a0c592ec59dfc9767239a9c8a7da4c8bd30f2160","postings":"29b6a0c89e5b018e41d1646bee66897cff490013c77479bd908a7d0c3f649dac"}',0);
CREATE TABLE report_tags (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	tags TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "report_tags" VALUES('acme','acme',2,'["customer"]');
CREATE TABLE reservation_balances (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	totals TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE "reservations" (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	goal_id TEXT, 
	task_id TEXT, 
	trace_id TEXT, 
	capability TEXT, 
	operation TEXT, 
	provider TEXT, 
	model TEXT, 
	billing_account TEXT, 
	tags TEXT, 
	at BIGINT NOT NULL, 
	loan_id TEXT, 
	from_operator TEXT, 
	to_operator TEXT, 
	envelope TEXT, 
	parent_id TEXT, 
	state TEXT NOT NULL, 
	reason TEXT, 
	status TEXT, 
	escalation_id TEXT, 
	granted BOOLEAN NOT NULL, 
	late BOOLEAN NOT NULL, 
	price TEXT, 
	grantees TEXT, 
	pointers TEXT, 
	created_at BIGINT NOT NULL, 
	expires_at BIGINT NOT NULL, 
	ended_at BIGINT, 
	committed_at BIGINT, 
	reserved_cost BIGINT, 
	reserved_tokens BIGINT, 
	reserved_compute_ms BIGINT, 
	commit_cost BIGINT, 
	commit_tokens BIGINT, 
	commit_compute_ms BIGINT, 
	beneath_cost BIGINT NOT NULL, 
	beneath_tokens BIGINT NOT NULL, 
	beneath_compute_ms BIGINT NOT NULL, 
	nested_cost BIGINT NOT NULL, 
	nested_tokens BIGINT NOT NULL, 
	nested_compute_ms BIGINT NOT NULL, 
	priced_parts BIGINT NOT NULL, 
	unpriced_parts BIGINT NOT NULL, 
	estimated_parts BIGINT NOT NULL, commit_model TEXT, commit_lacks TEXT, run TEXT, on_expiry TEXT, 
	PRIMARY KEY (id), 
	CONSTRAINT holds_are_open CHECK (state != 'held' OR (granted AND ended_at IS NULL)), 
	CONSTRAINT reservations_never_negative CHECK (reserved_cost >= 0 AND reserved_tokens >= 0 AND reserved_compute_ms >= 0 AND commit_cost >= 0 AND commit_tokens >= 0 AND commit_compute_ms >= 0 AND beneath_cost >= 0 AND beneath_tokens >= 0 AND beneath_compute_ms >= 0 AND nested_cost >= 0 AND nested_tokens >= 0 AND nested_compute_ms >= 0), 
	CONSTRAINT reservations_known_state CHECK (state IN ('held', 'denied', 'pending_approval', 'offered', 'committed', 'released', 'expired')), 
	CONSTRAINT reservations_known_status CHECK (status IN ('waiting', 'requested', 'offered', 'accepted', 'declined', 'stalled', 'settled', 'reconciled'))
);
INSERT INTO "reservations" VALUES('rsv_19c476c3600310db29ece5b6df1b24a84','acme',31,'acme',NULL,NULL,'long',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1770724800000,NULL,NULL,NULL,NULL,NULL,'held',NULL,NULL,NULL,1,0,NULL,NULL,NULL,1770724800000,1772712000000,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,4000000000,0,0,1000000000,0,0,1,0,0,NULL,NULL,'{"cap":12000000000,"soft":false}',NULL);
INSERT INTO "reservations" VALUES('rsv_19cae6b66009ad28c52a263d831207cd7','acme',30,'acme',NULL,NULL,'report',NULL,NULL,NULL,NULL,NULL,NULL,'{"customer":"Zoë"}',1772452800000,NULL,NULL,NULL,NULL,NULL,'held',NULL,NULL,NULL,1,0,NULL,NULL,NULL,1772452800000,1772453100000,NULL,NULL,2500000000,NULL,NULL,NULL,NULL,NULL,0,0,0,0,0,0,0,0,0,NULL,NULL,NULL,NULL);
INSERT INTO "reservations" VALUES('rsv_19cae6b66002fdadbe8e7b05d5d5604f5','acme',31,'acme',NULL,NULL,'long',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1772452800000,NULL,NULL,NULL,NULL,'rsv_19c476c3600310db29ece5b6df1b24a84','held',NULL,NULL,NULL,1,0,NULL,NULL,NULL,1772452800000,1772452860000,NULL,NULL,1000000000,NULL,NULL,NULL,NULL,NULL,0,0,0,0,0,0,0,0,0,NULL,NULL,NULL,'commit');
INSERT INTO "reservations" VALUES('rsv_19cae6b660017eafb053f8e4fb0338c24','acme',34,'acme',NULL,NULL,'large',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1772452800000,NULL,NULL,NULL,NULL,NULL,'released',NULL,NULL,'019cae6b-6600-7ee1-b94a-1177b0042e22',1,0,NULL,NULL,NULL,1772452800000,1772453100000,1772452800000,NULL,16000000000,NULL,NULL,NULL,NULL,NULL,0,0,0,0,0,0,0,0,0,NULL,NULL,NULL,NULL);
INSERT INTO "reservations" VALUES('rsv_19cae6b6600394025daeda62476f6b323','acme',35,'acme',NULL,NULL,'larger',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1772452800000,NULL,NULL,NULL,NULL,NULL,'pending_approval',NULL,NULL,'019cae6b-6600-7ba8-a40e-331fbab3257f',0,0,NULL,NULL,NULL,1772452800000,1772456400000,NULL,NULL,17000000000,NULL,NULL,NULL,NULL,NULL,0,0,0,0,0,0,0,0,0,NULL,NULL,NULL,NULL);
INSERT INTO "reservations" VALUES('rsv_504f7af28e536e5c8cb183830315755d','acme',41,'acme',NULL,NULL,'task-123',NULL,NULL,'task:execute',NULL,NULL,NULL,NULL,1772452800000,'rsv_504f7af28e536e5c8cb183830315755d','them',NULL,'shared',NULL,'committed',NULL,'settled',NULL,1,0,NULL,NULL,'{"evidence_hash":"h"}',1772452800000,1772474400000,1772452800000,1772452800000,5000000000,NULL,NULL,NULL,NULL,NULL,1500000000,0,0,0,0,0,1,0,0,NULL,NULL,NULL,NULL);
INSERT INTO "reservations" VALUES('rsv_19cae6b6600789baf85c4fa307c0fab09','acme',40,'acme',NULL,NULL,'task-123',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1772452800000,'rsv_504f7af28e536e5c8cb183830315755d','them',NULL,'shared','rsv_504f7af28e536e5c8cb183830315755d','committed',NULL,NULL,NULL,1,0,NULL,NULL,NULL,1772452800000,1772453100000,1772452800000,1772452800000,2000000000,NULL,NULL,NULL,NULL,NULL,1500000000,0,0,0,0,0,1,0,0,NULL,NULL,NULL,NULL);
CREATE TABLE rollups (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	cost BIGINT NOT NULL, 
	tokens BIGINT NOT NULL, 
	compute_ms BIGINT NOT NULL, 
	events BIGINT NOT NULL, 
	errors BIGINT NOT NULL, 
	unpriced_events BIGINT NOT NULL, 
	unpriced_commits BIGINT NOT NULL, 
	estimated_cost BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	at BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "rollups" VALUES('19c476c3600-dbba0-12699f753d3a5e4ad2975c46018acb0b','acme',6000000000,0,0,2,0,0,0,0,'acme','researcher',1770724800000);
INSERT INTO "rollups" VALUES('19c66525e00-dbba0-12699f753d3a5e4ad2975c46018acb0b','acme',1000000000,0,0,1,0,0,0,0,'acme','researcher',1771243200000);
INSERT INTO "rollups" VALUES('19c476c3600-dbba0-05ccb6272c4c29048dc37060b56041b0','acme',1000000000,0,0,0,0,0,0,0,'acme',NULL,1770724800000);
INSERT INTO "rollups" VALUES('19c66525e00-dbba0-05ccb6272c4c29048dc37060b56041b0','acme',250000000,0,0,0,0,0,0,0,'acme',NULL,1771243200000);
INSERT INTO "rollups" VALUES('19c66894c80-dbba0-12699f753d3a5e4ad2975c46018acb0b','acme',250000000,0,0,1,0,0,0,0,'acme','researcher',1771246800000);
INSERT INTO "rollups" VALUES('19cae6b6600-dbba0-1369218065710350270556e91c4d2edf','acme',100,7,0,1,0,0,0,0,'acme','Zoë 🤖
',1772452800000);
INSERT INTO "rollups" VALUES('19cae6b6600-dbba0-12699f753d3a5e4ad2975c46018acb0b','acme',1502000000,500,0,2,0,0,0,0,'acme','researcher',1772452800000);
INSERT INTO "rollups" VALUES('19cae6b6600-dbba0-c2f6cb971913240ab77104bac78bfb1c','acme',3500000,1100,0,2,0,0,0,0,'acme/lab','researcher',1772452800000);
INSERT INTO "rollups" VALUES('19cae5daa60-dbba0-12699f753d3a5e4ad2975c46018acb0b','acme',500000000,50,0,34,0,0,0,0,'acme','researcher',1772451900000);
CREATE TABLE sessions (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	sealed TEXT NOT NULL, 
	expires_at BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE signing_keys (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	jwk TEXT, 
	sealed TEXT, 
	chain TEXT, 
	created_at BIGINT NOT NULL, 
	revoked BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "signing_keys" VALUES('5zGr_wCQoV0_zOX1OjagOiLXK0BjZa90mf3ZKzBiMek','default',1,'{"alg":"ES256","crv":"P-256","kid":"5zGr_wCQoV0_zOX1OjagOiLXK0BjZa90mf3ZKzBiMek","kty":"EC","use":"sig","x":"FLfYHsR_0WafkrmkHjUREdWFERlSpJ_HxLvevAob-bk","y":"R17cG_QZo09tOguyAsxhlFHG6uEdd6qaiZiWUnoWAH0"}','gAAAAABrNG8nadsq6SkO4cF2UUPMmNBrp6xGAJXBrqy1GD-0NiUhV3ibje2Ff63swypiZDpHzE2DhNxUqp4QjIL-IVtkTl0P_KVn3Sw5mB2_CNEMyV6uHrRfyHPM-IFBCTFAbAoln_-S8XHRphCYHigLKSh9RYV3swVI20jD1t9FHZsrs_ffDgQHnRc5JH0_rkjJiOk6Z7lKL6SnX2iZsVPO9wVERW921noGUIUJDa94thmfTMy78Ann52uoR1tSb0yVWkhpU6_dU5uNZjVpXjaaaHULqLm11gg7pqHZqLEkZxqypJl2h6my3GH0lbRBsswEYvegKHbJ','[]',1772452800000,0);
CREATE TABLE span_sums (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	beneath TEXT, 
	parent_id TEXT, 
	passed_up TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "span_sums" VALUES('9667c6eb95c4dac5acf1f30ff295df56','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c4ffd2bfaa52e00074d80e','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c412b16fa38f32bd26c388','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c4befb9d1d65a43ffcf26e','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c46399d73eb004ab3d3e3d','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c4c5fee318eac1f8f6bada','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c4c2c22ae38e0710561188','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c49e98497aaeb0a1e3e3af','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c4d8793327ec8f1bf49013','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c42170aa0c5c69b7fd1a1c','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c4f5f71f64956d1b840aa3','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c4262df41e00f23100e210','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c4f72ae32f2e37557789cd','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c450e6887c4a4ad5721c22','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c49e88a4223533e486adba','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c4d3e370e18f87447f8066','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c4150d48b08e96b12086f9','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c4b640cd99622df44a276e','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c4e9848693ea7f45779a4a','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c4bb0ca8664ca03b27a840','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c4efcc5dd269c814795321','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c4d3071e8425d4dbc33a8d','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c43be0e29fbf6b3d99ac8a','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c4596e18fcff3360f0e652','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c445e4724fe4a414d0a564','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c4e11c4a83fad62e47be35','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c4e0be810cc9b34edf38f4','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c4658e308be94b7066b838','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c49e78d49902554e7b4bde','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c4b11ddd8bf427830552cc','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c42adca7df93afb4763bdc','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c483de712b4f4e83b437e4','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c45b70787870a976a63584','acme',27,NULL,'9667c6eb95c4fcdc9733bfa27a196039','{"05ccb6272c4c2904":{"calls":1,"cost":10000000,"paid_tokens":1,"tokens":1}}');
INSERT INTO "span_sums" VALUES('9667c6eb95c4fcdc9733bfa27a196039','acme',27,'{"05ccb6272c4c2904":{"calls":33,"cost":330000000,"paid_tokens":33,"tokens":33}}',NULL,NULL);
CREATE TABLE spendbook_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT spendbook_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "spendbook_version" VALUES('0002');
CREATE TABLE statements (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	subject TEXT NOT NULL, 
	issuer TEXT NOT NULL, 
	type TEXT NOT NULL, 
	version BIGINT NOT NULL, 
	record TEXT, 
	signature TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "statements" VALUES('649c90677835a4a8450c78d82e09cd28','acme',38,'rsv_504f7af28e536e5c8cb183830315755d','us','acceptance',1,'{"authority_scope":"task:execute","cap_check":"fits","currency":"USD","envelope":{"approved_at":"2026-03-02T12:00:00.000Z","approved_by":"key:admin:acme:","cap":"150.00","name":"shared","version":1},"expires_at":"2026-03-02T18:00:00Z","from_operator":"them","held_amount":"5.00","issued_at":"2026-03-02T12:00:00.000Z","issuer":"us","max_amount":"5.00","period":"2026-03","request_id":"8ef402a2cc654973a9c04fa02d737fd1","requested_at":"2026-03-02T12:00:00.000Z","reservation_id":"rsv_504f7af28e536e5c8cb183830315755d","root_task_id":"task-123","state":"held","to_operator":"us","type":"acceptance","version":1}','eyJhbGciOiJFUzI1NiIsImtpZCI6IjV6R3Jfd0NRb1YwX3pPWDFPamFnT2lMWEswQmpaYTkwbWYzWkt6QmlNZWsiLCJ0eXAiOiJKT1NFIn0.eyJhdXRob3JpdHlfc2NvcGUiOiJ0YXNrOmV4ZWN1dGUiLCJjYXBfY2hlY2siOiJmaXRzIiwiY3VycmVuY3kiOiJVU0QiLCJlbnZlbG9wZSI6eyJhcHByb3ZlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImFwcHJvdmVkX2J5Ijoia2V5OmFkbWluOmFjbWU6IiwiY2FwIjoiMTUwLjAwIiwibmFtZSI6InNoYXJlZCIsInZlcnNpb24iOjF9LCJleHBpcmVzX2F0IjoiMjAyNi0wMy0wMlQxODowMDowMFoiLCJmcm9tX29wZXJhdG9yIjoidGhlbSIsImhlbGRfYW1vdW50IjoiNS4wMCIsImlzc3VlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImlzc3VlciI6InVzIiwibWF4X2Ftb3VudCI6IjUuMDAiLCJwZXJpb2QiOiIyMDI2LTAzIiwicmVxdWVzdF9pZCI6IjhlZjQwMmEyY2M2NTQ5NzNhOWMwNGZhMDJkNzM3ZmQxIiwicmVxdWVzdGVkX2F0IjoiMjAyNi0wMy0wMlQxMjowMDowMC4wMDBaIiwicmVzZXJ2YXRpb25faWQiOiJyc3ZfNTA0ZjdhZjI4ZTUzNmU1YzhjYjE4MzgzMDMxNTc1NWQiLCJyb290X3Rhc2tfaWQiOiJ0YXNrLTEyMyIsInN0YXRlIjoiaGVsZCIsInRvX29wZXJhdG9yIjoidXMiLCJ0eXBlIjoiYWNjZXB0YW5jZSIsInZlcnNpb24iOjF9.IsT4ld6cKSkTmQW_rZiu3BYzQpCQ0SqbA_hX_XgJg_TV5OXvXJ3KG_EHVzN0FLvO4hD2KJuCHPzKshCmLCNosQ',1772452800000);
INSERT INTO "statements" VALUES('b4368d0c2b2ef8da7f5e160e9b334ad5','acme',41,'rsv_504f7af28e536e5c8cb183830315755d','us','settlement',2,'{"amount":"1.50","authority_scope":"task:execute","cap_check":"fits","currency":"USD","envelope":{"approved_at":"2026-03-02T12:00:00.000Z","approved_by":"key:admin:acme:","cap":"150.00","name":"shared","version":1},"estimated":false,"evidence_hash":"h","expires_at":"2026-03-02T18:00:00Z","from_operator":"them","held_amount":"5.00","issued_at":"2026-03-02T12:00:00.000Z","issuer":"us","max_amount":"5.00","period":"2026-03","request_id":"8ef402a2cc654973a9c04fa02d737fd1","requested_at":"2026-03-02T12:00:00.000Z","reservation_id":"rsv_504f7af28e536e5c8cb183830315755d","root_task_id":"task-123","state":"committed","to_operator":"us","type":"settlement","version":2}','eyJhbGciOiJFUzI1NiIsImtpZCI6IjV6R3Jfd0NRb1YwX3pPWDFPamFnT2lMWEswQmpaYTkwbWYzWkt6QmlNZWsiLCJ0eXAiOiJKT1NFIn0.eyJhbW91bnQiOiIxLjUwIiwiYXV0aG9yaXR5X3Njb3BlIjoidGFzazpleGVjdXRlIiwiY2FwX2NoZWNrIjoiZml0cyIsImN1cnJlbmN5IjoiVVNEIiwiZW52ZWxvcGUiOnsiYXBwcm92ZWRfYXQiOiIyMDI2LTAzLTAyVDEyOjAwOjAwLjAwMFoiLCJhcHByb3ZlZF9ieSI6ImtleTphZG1pbjphY21lOiIsImNhcCI6IjE1MC4wMCIsIm5hbWUiOiJzaGFyZWQiLCJ2ZXJzaW9uIjoxfSwiZXN0aW1hdGVkIjpmYWxzZSwiZXZpZGVuY2VfaGFzaCI6ImgiLCJleHBpcmVzX2F0IjoiMjAyNi0wMy0wMlQxODowMDowMFoiLCJmcm9tX29wZXJhdG9yIjoidGhlbSIsImhlbGRfYW1vdW50IjoiNS4wMCIsImlzc3VlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImlzc3VlciI6InVzIiwibWF4X2Ftb3VudCI6IjUuMDAiLCJwZXJpb2QiOiIyMDI2LTAzIiwicmVxdWVzdF9pZCI6IjhlZjQwMmEyY2M2NTQ5NzNhOWMwNGZhMDJkNzM3ZmQxIiwicmVxdWVzdGVkX2F0IjoiMjAyNi0wMy0wMlQxMjowMDowMC4wMDBaIiwicmVzZXJ2YXRpb25faWQiOiJyc3ZfNTA0ZjdhZjI4ZTUzNmU1YzhjYjE4MzgzMDMxNTc1NWQiLCJyb290X3Rhc2tfaWQiOiJ0YXNrLTEyMyIsInN0YXRlIjoiY29tbWl0dGVkIiwidG9fb3BlcmF0b3IiOiJ1cyIsInR5cGUiOiJzZXR0bGVtZW50IiwidmVyc2lvbiI6Mn0.XDnmgU1e29C1E2n94jmn3YGEvv2nfimH4i8LZ5avjRB-0OiczH_MXKrFTn7CBIH252xcTOBW7dsruDvAVVNs9A',1772452800000);
INSERT INTO "statements" VALUES('a2aeb0daac7f9616c854f3c3b6af0d18','acme',41,'0bdf22e60ccdfad94d84439b945bcc88','us','checkpoint',40,'{"head":{"hash":"3874a7f1553990de8427334b28fccc6f5b18c63f984ad817824d6c608d2c490b","sequence":40},"issued_at":"2026-03-02T12:00:00.000Z","issuer":"us","journal":"acme","type":"checkpoint","version":40}','eyJhbGciOiJFUzI1NiIsImtpZCI6IjV6R3Jfd0NRb1YwX3pPWDFPamFnT2lMWEswQmpaYTkwbWYzWkt6QmlNZWsiLCJ0eXAiOiJKT1NFIn0.eyJoZWFkIjp7Imhhc2giOiIzODc0YTdmMTU1Mzk5MGRlODQyNzMzNGIyOGZjY2M2ZjViMThjNjNmOTg0YWQ4MTc4MjRkNmM2MDhkMmM0OTBiIiwic2VxdWVuY2UiOjQwfSwiaXNzdWVkX2F0IjoiMjAyNi0wMy0wMlQxMjowMDowMC4wMDBaIiwiaXNzdWVyIjoidXMiLCJqb3VybmFsIjoiYWNtZSIsInR5cGUiOiJjaGVja3BvaW50IiwidmVyc2lvbiI6NDB9.-o2HgCQT1LwG7Mh08IeYJNTQpLscpJnmU0O6YLyt7wGY2z9FzC9dpEFWCaupLfF848zx1fFgESgvm93j-kWbNA',1772452800000);
CREATE TABLE task_balances (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	spent_cost BIGINT NOT NULL, 
	spent_tokens BIGINT NOT NULL, 
	spent_compute_ms BIGINT NOT NULL, 
	unpriced_events BIGINT NOT NULL, 
	PRIMARY KEY (id)
)
 WITHOUT ROWID

;
INSERT INTO "task_balances" VALUES('b3ea6dad580107390c68','acme',2000000000,0,0,0);
CREATE TABLE tasks (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	service TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	context_id TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	operation TEXT NOT NULL, 
	record_id TEXT, 
	state TEXT NOT NULL, 
	summary TEXT, 
	result TEXT, 
	updated_at BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "tasks" VALUES('b94761d658979a7062e94c31f685cafd','acme','telemetry','key:admin:acme:','b94761d658979a7062e94c31f685cafd','9d9e56acee47b6fe71f7ab4821f1ac2ffc19e0c6caae9808cca67fd08159967c','reserve','rsv_19c476c3600310db29ece5b6df1b24a84','completed',NULL,'{"limits":[],"receipt":{"book":"acme","hash":"0753730ed308ca66d2b17ace6bebed17687ce1343ec1d47782f9bb138c28e6cb","sequence":10},"reservation_row":{"at":1770724800000,"beneath_compute_ms":0,"beneath_cost":0,"beneath_tokens":0,"book":"acme","created_at":1770724800000,"entry":10,"estimated_parts":0,"expires_at":1771329600000,"granted":true,"id":"rsv_19c476c3600310db29ece5b6df1b24a84","late":false,"nested_compute_ms":0,"nested_cost":0,"nested_tokens":0,"org_id":"acme","priced_parts":0,"run":"{\"cap\":12000000000,\"soft\":false}","state":"held","task_id":"long","unpriced_parts":0},"warnings":[]}',1770724800000);
INSERT INTO "tasks" VALUES('ddced602f333459ec2f90855a7fd013b','acme','telemetry','key:admin:acme:','ddced602f333459ec2f90855a7fd013b','3afbd2278569100c894814328ddbe43c6f9caa2a69f51da5fbcee1fba94c6c61','emit',NULL,'completed','Accepted 1 event; 0 duplicates, 0 rejected.','{"accepted":1,"duplicates":0,"receipt":{"book":"acme","hash":"fac1bf3f19be043a1852e094550a52c2d4ffcb45e18b8620d734e97a56c32c91","sequence":14},"rejected":[]}',1771243200000);
INSERT INTO "tasks" VALUES('6f1dd9cabcdc2c4ea6c7986420b14f6b','acme','telemetry','key:admin:acme:','6f1dd9cabcdc2c4ea6c7986420b14f6b','13c750916bbac24263e205fbbb4c42d625e8a079c1bed06cc7f5eaa561921712','extend','rsv_19c476c3600310db29ece5b6df1b24a84','completed',NULL,'{"receipt":{"book":"acme","hash":"40b85008deb1e769b2e4e9535c9edb20d911cc8032c7b9e1ce627b4d603f1629","sequence":15},"reservation_row":{"at":1770724800000,"beneath_compute_ms":0,"beneath_cost":4000000000,"beneath_tokens":0,"book":"acme","created_at":1770724800000,"entry":15,"estimated_parts":0,"expires_at":1771848000000,"granted":true,"id":"rsv_19c476c3600310db29ece5b6df1b24a84","late":false,"nested_compute_ms":0,"nested_cost":0,"nested_tokens":0,"org_id":"acme","priced_parts":1,"run":"{\"cap\":12000000000,\"soft\":false}","state":"held","task_id":"long","unpriced_parts":0},"warnings":[]}',1771243200000);
INSERT INTO "tasks" VALUES('4a99393fb4a65f19ec8c650b06c21b5b','acme','telemetry','key:admin:acme:','4a99393fb4a65f19ec8c650b06c21b5b','13c750916bbac24263e205fbbb4c42d625e8a079c1bed06cc7f5eaa561921712','extend','rsv_19c476c3600310db29ece5b6df1b24a84','completed',NULL,'{"receipt":{"book":"acme","hash":"ae7c68147672c2c4c876d833749e93cccb80e646548ac5342f4732dfd1aaf9a0","sequence":16},"reservation_row":{"at":1770724800000,"beneath_compute_ms":0,"beneath_cost":4000000000,"beneath_tokens":0,"book":"acme","created_at":1770724800000,"entry":16,"estimated_parts":0,"expires_at":1772193600000,"granted":true,"id":"rsv_19c476c3600310db29ece5b6df1b24a84","late":false,"nested_compute_ms":0,"nested_cost":0,"nested_tokens":0,"org_id":"acme","priced_parts":1,"run":"{\"cap\":12000000000,\"soft\":false}","state":"held","task_id":"long","unpriced_parts":0},"warnings":[]}',1771588800000);
INSERT INTO "tasks" VALUES('ecab54f20bef436047bd8f216e87f5d0','acme','telemetry','key:admin:acme:','ecab54f20bef436047bd8f216e87f5d0','79812b545154252691342fe085f412e21d5fc9061c8b70f3cab7f6325d03f846','reconcile','rec_19c7aebce00c7145a25acc05e4e4c9166','completed','Billed $8.50, recorded $7.00: underreported. Applied: spend moved by $1.50.','{"adjusted_usd":"1.50","applied":true,"billing_account":"main","buckets":[{"applied":true,"billed_usd":"7.00","closed":true,"day":"2026-02-10","delta_usd":"1.00","model":null,"recorded_usd":"6.00","status":"underreported","unreported_usd":"1.00"},{"applied":true,"billed_usd":"1.50","closed":true,"day":"2026-02-16","delta_usd":"0.50","model":null,"recorded_usd":"1.00","status":"underreported","unreported_usd":"0.50"}],"created_at":"2026-02-20T12:00:00Z","created_by":"key:admin:acme:","exports":[{"format":"FOCUS CSV","name":"file-0","sha256":"4dcbd38f8ba896cd4533ab824af7ec8d6ee790e3360a8e21861a26e6c28956d9"}],"org_id":"acme","receipt":{"book":"acme","hash":"a91d0261eddf5a1a04409f95c88fcd67325058381798892777638fe11a124a68","sequence":17},"reconciliation_id":"rec_19c7aebce00c7145a25acc05e4e4c9166","status":"underreported","total":{"billed_usd":"8.50","delta_usd":"1.50","recorded_usd":"7.00","status":"underreported","unreported_usd":"1.50"}}',1771588800000);
INSERT INTO "tasks" VALUES('57fb28c07a559547897f09b993711897','acme','telemetry','key:admin:acme:','57fb28c07a559547897f09b993711897','13c750916bbac24263e205fbbb4c42d625e8a079c1bed06cc7f5eaa561921712','extend','rsv_19c476c3600310db29ece5b6df1b24a84','completed',NULL,'{"receipt":{"book":"acme","hash":"d117d6864365d7c5443e4e3eaff62050a186aa2573b46e29a7efc9fb95ac8557","sequence":18},"reservation_row":{"at":1770724800000,"beneath_compute_ms":0,"beneath_cost":4000000000,"beneath_tokens":0,"book":"acme","created_at":1770724800000,"entry":18,"estimated_parts":0,"expires_at":1772712000000,"granted":true,"id":"rsv_19c476c3600310db29ece5b6df1b24a84","late":false,"nested_compute_ms":0,"nested_cost":0,"nested_tokens":0,"org_id":"acme","priced_parts":1,"run":"{\"cap\":12000000000,\"soft\":false}","state":"held","task_id":"long","unpriced_parts":0},"warnings":[]}',1772107200000);
INSERT INTO "tasks" VALUES('c1ba364ee0d0ea26d92ae604a7b4139d','acme','telemetry','key:admin:acme:','c1ba364ee0d0ea26d92ae604a7b4139d','d8ec9366d695b14abce8af4ff4fa57398f313bc2364a4db53def596b8844766b','emit',NULL,'completed','Accepted 1 event; 0 duplicates, 0 rejected.','{"accepted":1,"duplicates":0,"receipt":{"book":"acme","hash":"4fa158a09acd3323972e1608f8458992aba32b44c70b1c20b66f564cb14c3017","sequence":23},"rejected":[]}',1772452800000);
INSERT INTO "tasks" VALUES('007d5d76b1ba7a4e847c165ac0042992','acme','telemetry','key:admin:acme:','007d5d76b1ba7a4e847c165ac0042992','9fb8c2a13dfec344cc3e5d1a4e4dc245e9441f804def0fb213d225376590bd70','reconcile','rec_19cae6b660020ad4e652c0bada9ca43bc','completed','Billed $2.00, recorded $1.25: underreported. Applying would move the spend of acme by $0.50.','{"adjusted_usd":"0.00","applied":false,"billing_account":"main","buckets":[{"applied":false,"billed_usd":"2.00","closed":true,"day":"2026-02-16","delta_usd":"0.75","model":null,"recorded_usd":"1.25","status":"underreported","unreported_usd":"0.75"}],"created_at":"2026-03-02T12:00:00Z","created_by":"key:admin:acme:","export_kept_until":"2026-03-09T12:00:00Z","exports":[{"format":"FOCUS CSV","name":"file-0","sha256":"eab695662f6d81be427a3fcb9f7c84dd67a3dc83211e9effa66100cb93f2f60d"}],"org_id":"acme","preview":{"adjusted_usd":"0.50","days":[{"billed_usd":"2.00","day":"2026-02-16","spend_usd":"1.50"}],"force":false},"receipt":{"book":"acme","hash":"1462992649a6b3cb476a3432d0e1be5981a2dce5d5ad826e547644b7c95815df","sequence":24},"reconciliation_id":"rec_19cae6b660020ad4e652c0bada9ca43bc","status":"underreported","total":{"billed_usd":"2.00","delta_usd":"0.75","recorded_usd":"1.25","status":"underreported","unreported_usd":"0.75"}}',1772452800000);
INSERT INTO "tasks" VALUES('a8c084b014812a819cca86115e78b3fa','acme','telemetry','key:admin:acme:','a8c084b014812a819cca86115e78b3fa','7d711e58e7dfe3369929af4d0e8e769913e533ace38a13908b9fe996e27d89ec','emit',NULL,'completed','Accepted 1 event; 0 duplicates, 0 rejected.','{"accepted":1,"duplicates":0,"receipt":{"book":"acme","hash":"5e8a40d27f49e8fa402185ed1f0e01311a3dc5e1b8e4c349cc886b7058ec0278","sequence":25},"rejected":[]}',1772452800000);
INSERT INTO "tasks" VALUES('97318e8f16097dcd69bfa78e6919adbf','acme','telemetry','key:admin:acme:','97318e8f16097dcd69bfa78e6919adbf','407dfe6db6631cc1373ed2f8b44d2554742b1aa33981d00898920a05cf4e33e6','emit',NULL,'completed','Accepted 3 events; 0 duplicates, 0 rejected.','{"accepted":3,"duplicates":0,"receipt":{"book":"acme","hash":"f827559c5603f3b0d3b02d66bb4c84d16462f8a394fd8b6321761229fd81e524","sequence":26},"rejected":[]}',1772452800000);
INSERT INTO "tasks" VALUES('3e737f53ae894868110d9d2bc8f5b1e5','acme','telemetry','key:admin:acme:','3e737f53ae894868110d9d2bc8f5b1e5','d8fab3a34a7f025676987e525df5368f461c23512885fc2c0c6831231b819b0f','emit',NULL,'completed','Accepted 34 events; 0 duplicates, 0 rejected.','{"accepted":34,"duplicates":0,"receipt":{"book":"acme","hash":"d5478c16f33793029adce63411a2c79a92887f7cc91566895e10459a1f18da7b","sequence":27},"rejected":[]}',1772452800000);
INSERT INTO "tasks" VALUES('21df29641a262acc9970e75e01dc5ea8','acme','telemetry','key:admin:acme:','21df29641a262acc9970e75e01dc5ea8','8fc25617138f351167d454e1e17e7d61125fb1970201fc97ad7e2076f3c745a0','correct','6a2979d0c9aec1d022257600fbc2f95e','completed','Corrected the event.','{"event":{"agent_id":"researcher","capability":"&reason.plan","compute_ms":null,"corrected":true,"cost_usd":"0.002","cost_usd_estimated":0.001,"event_id":"6a2979d0c9aec1d022257600fbc2f95e","model":"house","operation":"plan","org_id":"acme","span_id":"house","status":"ok","timestamp_ms":1772452800000,"tokens":500,"tokens_consumed":500,"trace_id":"run-1","usage":{"input_tokens":500}},"receipt":{"book":"acme","hash":"00c209c466658afc07f5879a68d5d39300bf9e0ed8f3a877fa2e40d66578b430","sequence":28}}',1772452800000);
INSERT INTO "tasks" VALUES('b4450756ed9fa3f78f3c0a50672e1ab6','acme','telemetry','key:admin:acme:','b4450756ed9fa3f78f3c0a50672e1ab6','ecac5ce4c7ac9b0982ff578fe97f94ebc8af5bce617c7aa566cff1cb3a6793b9','budget_check',NULL,'completed','Proceed: 3 limits checked.','{"approaching":false,"exceeded":false,"limits":[{"held":"0.00","limit":"max_cost_usd_per_period","max":"50.00","org_id":"acme","percent_used":0.01,"policy":"minute","policy_version":1,"remaining":"49.9944999","requested":"1.00","resets_at":"2026-03-02T12:01:00Z","spent":"0.0055001","status":"ok"},{"held":"0.00","limit":"max_cost_usd_per_task","max":"15.00","org_id":"acme","percent_used":0.0,"policy":"tasks","policy_version":1,"remaining":"15.00","requested":"1.00","resets_at":null,"spent":"0.00","status":"ok","task_id":"rsv_19cae6b660010fec17cdb9cc7743e5a8b"},{"held":"0.00","limit":"max_cost_usd_per_period","max":"100.00","org_id":"acme","percent_used":9.01,"policy":"year","policy_version":1,"remaining":"90.9944999","requested":"1.00","resets_at":"2027-01-01T00:00:00Z","spent":"9.0055001","status":"ok"}],"receipt":{"book":"acme","hash":"196ebc59b1be9ea2799cbd349d431270a9a30632138c412e40d672f0260c4101","sequence":29},"recommended_action":"proceed"}',1772452800000);
INSERT INTO "tasks" VALUES('5b8e7ce53e93e01a6a4c78b6a382c09c','acme','telemetry','key:admin:acme:','5b8e7ce53e93e01a6a4c78b6a382c09c','abc5d11cd9085be9cd70a5b7ad738bbd6f4cb343c95796421082e39e60356f47','reserve','rsv_19cae6b66009ad28c52a263d831207cd7','completed',NULL,'{"limits":[{"held":2500000000,"is_cost":true,"limit":"max_cost_usd_per_period","max":20000000000,"org_id":"acme","policy":"customers","policy_version":1,"requested":2500000000,"resets_at":1773532800000,"scope":{"tag:customer":"Zoë"},"spent":100,"status":"ok"},{"held":2500000000,"is_cost":true,"limit":"max_cost_usd_per_period","max":50000000000,"org_id":"acme","policy":"minute","policy_version":1,"requested":2500000000,"resets_at":1772452860000,"spent":5500100,"status":"ok"},{"held":2500000000,"is_cost":true,"limit":"max_cost_usd_per_task","max":15000000000,"org_id":"acme","policy":"tasks","policy_version":1,"requested":2500000000,"spent":2000000000,"status":"ok","task_id":"report"},{"held":2500000000,"is_cost":true,"limit":"max_cost_usd_per_period","max":100000000000,"org_id":"acme","policy":"year","policy_version":1,"requested":2500000000,"resets_at":1798761600000,"spent":9005500100,"status":"ok"}],"receipt":{"book":"acme","hash":"818257756650ed6aeca4eb775e5e4a0d80d60abc8e439d336d4021aa98149556","sequence":30},"reservation_row":{"at":1772452800000,"beneath_compute_ms":0,"beneath_cost":0,"beneath_tokens":0,"book":"acme","created_at":1772452800000,"entry":30,"estimated_parts":0,"expires_at":1772453100000,"granted":true,"id":"rsv_19cae6b66009ad28c52a263d831207cd7","late":false,"nested_compute_ms":0,"nested_cost":0,"nested_tokens":0,"org_id":"acme","priced_parts":0,"reserved_cost":2500000000,"state":"held","tags":"{\"customer\":\"Zoë\"}","task_id":"report","unpriced_parts":0},"warnings":[]}',1772452800000);
INSERT INTO "tasks" VALUES('7f5473f970cc4e9aa386374e083c42b7','acme','telemetry','key:admin:acme:','7f5473f970cc4e9aa386374e083c42b7','2bb03054ac3af8b2353380aef180103fb214d9cefaed976b810a93739b78095e','reserve','rsv_19cae6b66002fdadbe8e7b05d5d5604f5','completed',NULL,'{"limits":[{"held":1000000000,"is_cost":true,"limit":"run_cap_usd","max":12000000000,"org_id":"acme","requested":1000000000,"spent":4000000000,"status":"ok"},{"held":3500000000,"is_cost":true,"limit":"max_cost_usd_per_period","max":50000000000,"org_id":"acme","policy":"minute","policy_version":1,"requested":1000000000,"resets_at":1772452860000,"spent":5500100,"status":"ok"},{"held":1000000000,"is_cost":true,"limit":"max_cost_usd_per_task","max":15000000000,"org_id":"acme","policy":"tasks","policy_version":1,"requested":1000000000,"spent":4000000000,"status":"ok","task_id":"long"},{"held":3500000000,"is_cost":true,"limit":"max_cost_usd_per_period","max":100000000000,"org_id":"acme","policy":"year","policy_version":1,"requested":1000000000,"resets_at":1798761600000,"spent":9005500100,"status":"ok"}],"receipt":{"book":"acme","hash":"6fa349a52f98654854414dead46b452aad9eda73aad7b3e350f29eefabed7e7d","sequence":31},"reservation_row":{"at":1772452800000,"beneath_compute_ms":0,"beneath_cost":0,"beneath_tokens":0,"book":"acme","created_at":1772452800000,"entry":31,"estimated_parts":0,"expires_at":1772452860000,"granted":true,"id":"rsv_19cae6b66002fdadbe8e7b05d5d5604f5","late":false,"nested_compute_ms":0,"nested_cost":0,"nested_tokens":0,"on_expiry":"commit","org_id":"acme","parent_id":"rsv_19c476c3600310db29ece5b6df1b24a84","priced_parts":0,"reserved_cost":1000000000,"state":"held","task_id":"long","unpriced_parts":0},"warnings":[]}',1772452800000);
INSERT INTO "tasks" VALUES('1a6a923a8ff355487397cf27ba16bb29','acme','telemetry','key:admin:acme:','1a6a923a8ff355487397cf27ba16bb29','25ab66409f5dc0b12dcacbb9dfa10aacfb9e90a9f05939133b9d9681a47955dd','reserve','rsv_19cae6b660017eafb053f8e4fb0338c24','completed','Reservation rsv_19cae6b660017eafb053f8e4fb0338c24 for $16.00 is held.','{"approval":{"decision":"approve","escalation_id":"019cae6b-6600-7ee1-b94a-1177b0042e22","modified_input":null,"reason":null,"responded_at":null,"responder":"key_approver","responder_org_id":null,"responder_role":null},"created_at":"2026-03-02T12:00:00Z","escalation_id":"019cae6b-6600-7ee1-b94a-1177b0042e22","estimated":false,"expires_at":"2026-03-02T12:05:00Z","late":false,"limits":[{"held":"19.50","limit":"max_cost_usd_per_period","max":"50.00","org_id":"acme","percent_used":39.01,"policy":"minute","policy_version":1,"remaining":"30.4944999","requested":"16.00","resets_at":"2026-03-02T12:01:00Z","spent":"0.0055001","status":"ok"},{"held":"16.00","limit":"max_cost_usd_per_task","max":"15.00","org_id":"acme","percent_used":106.67,"policy":"tasks","policy_version":1,"remaining":"-1.00","requested":"16.00","resets_at":null,"spent":"0.00","status":"exceeded","task_id":"large"},{"held":"19.50","limit":"max_cost_usd_per_period","max":"100.00","org_id":"acme","percent_used":28.51,"policy":"year","policy_version":1,"remaining":"71.4944999","requested":"16.00","resets_at":"2027-01-01T00:00:00Z","spent":"9.0055001","status":"ok"}],"org_id":"acme","overrun_usd":"0.00","receipt":{"book":"acme","hash":"530aa74122dab9bfac701990f093d0f92261e6ce9c11ebdb65236d4150612866","sequence":32},"remaining":{"cost_usd":"16.00"},"reservation_id":"rsv_19cae6b660017eafb053f8e4fb0338c24","reserved":{"cost_usd":"16.00"},"spent":{"compute_ms":0,"cost_usd":"0.00","tokens":0},"state":"held","task_id":"large"}',1772452800001);
INSERT INTO "tasks" VALUES('8f7605a8c9a0763c919eb4200d0ba5e7','acme','telemetry','key:admin:acme:','8f7605a8c9a0763c919eb4200d0ba5e7','3f312adf3a587f0cd3822e0ddef6c272371c0a99b968665408478cdb4b450c53','release','rsv_19cae6b660017eafb053f8e4fb0338c24','completed',NULL,'{"receipt":{"book":"acme","hash":"04091e0f5d4eefb2751269e0aef6f651063ab26b9107f384573f9b84c4a2cb38","sequence":34},"reservation_row":{"at":1772452800000,"beneath_compute_ms":0,"beneath_cost":0,"beneath_tokens":0,"book":"acme","created_at":1772452800000,"ended_at":1772452800000,"entry":34,"escalation_id":"019cae6b-6600-7ee1-b94a-1177b0042e22","estimated_parts":0,"expires_at":1772453100000,"granted":true,"id":"rsv_19cae6b660017eafb053f8e4fb0338c24","late":false,"nested_compute_ms":0,"nested_cost":0,"nested_tokens":0,"org_id":"acme","priced_parts":0,"reserved_cost":16000000000,"state":"released","task_id":"large","unpriced_parts":0},"warnings":[]}',1772452800000);
INSERT INTO "tasks" VALUES('2960e33dccb3f76b87331ead7876c3bc','acme','telemetry','key:admin:acme:','2960e33dccb3f76b87331ead7876c3bc','941ca8b78e20d701568d769482f556e3372912f817b761220228ad98db16ce4e','reserve','rsv_19cae6b6600394025daeda62476f6b323','auth_required','Reservation rsv_19cae6b6600394025daeda62476f6b323 for $17.00 is pending approval: a person decides on escalation 019cae6b-6600-7ba8-a40e-331fbab3257f.','{"created_at":"2026-03-02T12:00:00Z","escalation_id":"019cae6b-6600-7ba8-a40e-331fbab3257f","estimated":false,"expires_at":"2026-03-02T13:00:00Z","late":false,"limits":[{"held":"3.50","limit":"max_cost_usd_per_period","max":"50.00","org_id":"acme","percent_used":7.01,"policy":"minute","policy_version":1,"remaining":"46.4944999","requested":"17.00","resets_at":"2026-03-02T12:01:00Z","spent":"0.0055001","status":"ok"},{"held":"0.00","limit":"max_cost_usd_per_task","max":"15.00","org_id":"acme","percent_used":0.0,"policy":"tasks","policy_version":1,"remaining":"15.00","requested":"17.00","resets_at":null,"spent":"0.00","status":"exceeded","task_id":"larger"},{"held":"3.50","limit":"max_cost_usd_per_period","max":"100.00","org_id":"acme","percent_used":12.51,"policy":"year","policy_version":1,"remaining":"87.4944999","requested":"17.00","resets_at":"2027-01-01T00:00:00Z","spent":"9.0055001","status":"ok"}],"org_id":"acme","overrun_usd":"0.00","receipt":{"book":"acme","hash":"4d01f0357e3e2eb519fc9246592a9a5d13a3932416d448283d39f68fe38eb3be","sequence":35},"remaining":{"cost_usd":"0.00"},"reservation_id":"rsv_19cae6b6600394025daeda62476f6b323","reserved":{"cost_usd":"17.00"},"spent":{"compute_ms":0,"cost_usd":"0.00","tokens":0},"state":"pending_approval","task_id":"larger"}',1772452800000);
INSERT INTO "tasks" VALUES('066825f8f3a6bf7f91a0def1f4d170c7','acme','telemetry','key:admin:acme:','066825f8f3a6bf7f91a0def1f4d170c7','454a390d9f5f236514f64b8cca5726dcd01dfc05bbf75f789fad9f58d8c78763','pause','144fc9a3ea7680ba4a6267b99bbb0455','completed','Active: key:admin:acme: paused agent crawler in acme until it is resumed, because ''It is stuck in a loop''.','{"agent_id":"crawler","org_id":"acme","paused_at":"2026-03-02T12:00:00Z","paused_by":"key:admin:acme:","paused_by_name":"key:admin:acme:","reason":"It is stuck in a loop","receipt":{"book":"acme","hash":"3aacd3373b63fb7708064449ee3aebf022135a9c34be6c4bedcd7b5e8a122d32","sequence":36},"resumable_from":"acme","state":"active","until":null,"warnings":["No recent reservation matches this pause; check its names"]}',1772452800000);
INSERT INTO "tasks" VALUES('32dbfcbebe5c3b3c079b0fb6c66ddadb','acme','telemetry','key:admin:acme:','32dbfcbebe5c3b3c079b0fb6c66ddadb','2305a080ebafba6a3fb77edfef1d166df16cf59a2147321e42b7832a90c00449','publish_envelope','7ca41fd1c97f8c5a388ea7482fba467a','completed','Envelope ''shared'' of acme is at version 1.','{"approved_at":"2026-03-02T12:00:00Z","approved_by":"key:admin:acme:","cap":"150.00","currency":"USD","limits":[{"held":"3.50","limit":"cap","max":"150.00","org_id":"acme","percent_used":2.67,"policy":"shared","policy_version":1,"remaining":"145.9944999","requested":null,"resets_at":"2026-04-01T00:00:00Z","spent":"0.5055001","status":"ok"}],"name":"shared","operator_id":"us","org_id":"acme","period":"month","receipt":{"book":"acme","hash":"af270c6b9d19b5ae1bee92003c89f20a1f2c48f04516bf0f85370681e467e2ad","sequence":37},"reserved_first_share":null,"share_work":true,"signature":"eyJhbGciOiJFUzI1NiIsImtpZCI6IjV6R3Jfd0NRb1YwX3pPWDFPamFnT2lMWEswQmpaYTkwbWYzWkt6QmlNZWsiLCJ0eXAiOiJKT1NFIn0.eyJhcHByb3ZlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImFwcHJvdmVkX2J5Ijoia2V5OmFkbWluOmFjbWU6IiwiY2FwIjoiMTUwLjAwIiwiY3VycmVuY3kiOiJVU0QiLCJuYW1lIjoic2hhcmVkIiwib3BlcmF0b3JfaWQiOiJ1cyIsIm9yZ19pZCI6ImFjbWUiLCJwZXJpb2QiOiJtb250aCIsInNoYXJlX3dvcmsiOnRydWUsInR5cGUiOiJlbnZlbG9wZSIsInZlcnNpb24iOjF9.w6Va4q4tQXNZiSBkLeGSARwDDgMpGJyDsNajDEDtpK9ImAWdm0YFToqf33b9Huo3ueIhAXd7Dax8DH4SKbvVlA","version":1}',1772452800000);
INSERT INTO "tasks" VALUES('dfea122f09d7257bda016cbd40d5c323','acme','telemetry','key:peer:acme:them','dfea122f09d7257bda016cbd40d5c323','985582c906f3ba35434496f9fe3408659dadf75bdd50f04893530ffe843ba789','request_reservation','rsv_504f7af28e536e5c8cb183830315755d','completed','Reservation rsv_504f7af28e536e5c8cb183830315755d for $5.00 is held.','{"authority_scope":"task:execute","created_at":"2026-03-02T12:00:00Z","currency":"USD","envelope":"shared","estimated":false,"expires_at":"2026-03-02T18:00:00Z","from_operator":"them","late":false,"max_amount":"5.00","operation":"task:execute","org_id":"acme","overrun_usd":"0.00","period":"2026-03","receipt":{"book":"acme","hash":"5bfaa196dd6fbfab8403094bed79e85cb56f8bb7c2dfbd8d2e7ff9123cc31bd1","sequence":38},"remaining":{"cost_usd":"5.00"},"request_id":"8ef402a2cc654973a9c04fa02d737fd1","reservation_id":"rsv_504f7af28e536e5c8cb183830315755d","reserved":{"cost_usd":"5.00"},"root_task_id":"task-123","signature":"eyJhbGciOiJFUzI1NiIsImtpZCI6IjV6R3Jfd0NRb1YwX3pPWDFPamFnT2lMWEswQmpaYTkwbWYzWkt6QmlNZWsiLCJ0eXAiOiJKT1NFIn0.eyJhdXRob3JpdHlfc2NvcGUiOiJ0YXNrOmV4ZWN1dGUiLCJjYXBfY2hlY2siOiJmaXRzIiwiY3VycmVuY3kiOiJVU0QiLCJlbnZlbG9wZSI6eyJhcHByb3ZlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImFwcHJvdmVkX2J5Ijoia2V5OmFkbWluOmFjbWU6IiwiY2FwIjoiMTUwLjAwIiwibmFtZSI6InNoYXJlZCIsInZlcnNpb24iOjF9LCJleHBpcmVzX2F0IjoiMjAyNi0wMy0wMlQxODowMDowMFoiLCJmcm9tX29wZXJhdG9yIjoidGhlbSIsImhlbGRfYW1vdW50IjoiNS4wMCIsImlzc3VlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImlzc3VlciI6InVzIiwibWF4X2Ftb3VudCI6IjUuMDAiLCJwZXJpb2QiOiIyMDI2LTAzIiwicmVxdWVzdF9pZCI6IjhlZjQwMmEyY2M2NTQ5NzNhOWMwNGZhMDJkNzM3ZmQxIiwicmVxdWVzdGVkX2F0IjoiMjAyNi0wMy0wMlQxMjowMDowMC4wMDBaIiwicmVzZXJ2YXRpb25faWQiOiJyc3ZfNTA0ZjdhZjI4ZTUzNmU1YzhjYjE4MzgzMDMxNTc1NWQiLCJyb290X3Rhc2tfaWQiOiJ0YXNrLTEyMyIsInN0YXRlIjoiaGVsZCIsInRvX29wZXJhdG9yIjoidXMiLCJ0eXBlIjoiYWNjZXB0YW5jZSIsInZlcnNpb24iOjF9.IsT4ld6cKSkTmQW_rZiu3BYzQpCQ0SqbA_hX_XgJg_TV5OXvXJ3KG_EHVzN0FLvO4hD2KJuCHPzKshCmLCNosQ","spent":{"compute_ms":0,"cost_usd":"0.00","tokens":0},"state":"held","status":"accepted","task_id":"task-123","to_operator":"us"}',1772452800000);
INSERT INTO "tasks" VALUES('e9534b3fbe1e81c9e613a977f79d8815','acme','telemetry','key:admin:acme:','e9534b3fbe1e81c9e613a977f79d8815','5d2473a4e82a25dc3ce264fd683f2df665da5067fefb98be559d3df82af860ed','reserve','rsv_19cae6b6600789baf85c4fa307c0fab09','completed',NULL,'{"limits":[{"held":2000000000,"is_cost":true,"limit":"parent_cost_usd","max":5000000000,"org_id":"acme","requested":2000000000,"spent":0,"status":"ok"}],"receipt":{"book":"acme","hash":"4865d41f16230e47673986651f912c800a9671930e26616e1510254d0666e490","sequence":39},"reservation_row":{"at":1772452800000,"beneath_compute_ms":0,"beneath_cost":0,"beneath_tokens":0,"book":"acme","created_at":1772452800000,"entry":39,"envelope":"shared","estimated_parts":0,"expires_at":1772453100000,"from_operator":"them","granted":true,"id":"rsv_19cae6b6600789baf85c4fa307c0fab09","late":false,"loan_id":"rsv_504f7af28e536e5c8cb183830315755d","nested_compute_ms":0,"nested_cost":0,"nested_tokens":0,"org_id":"acme","parent_id":"rsv_504f7af28e536e5c8cb183830315755d","priced_parts":0,"reserved_cost":2000000000,"state":"held","task_id":"task-123","unpriced_parts":0},"warnings":[]}',1772452800000);
INSERT INTO "tasks" VALUES('3124ffb363ace3ebdb7eebd74e2180c5','acme','telemetry','key:admin:acme:','3124ffb363ace3ebdb7eebd74e2180c5','d2c22841d29b6105ad524a2933d7d8e7c227bab14a3e1bc1592d6688d6e38139','commit','rsv_19cae6b6600789baf85c4fa307c0fab09','completed',NULL,'{"receipt":{"book":"acme","hash":"3874a7f1553990de8427334b28fccc6f5b18c63f984ad817824d6c608d2c490b","sequence":40},"reservation_row":{"at":1772452800000,"beneath_compute_ms":0,"beneath_cost":1500000000,"beneath_tokens":0,"book":"acme","committed_at":1772452800000,"created_at":1772452800000,"ended_at":1772452800000,"entry":40,"envelope":"shared","estimated_parts":0,"expires_at":1772453100000,"from_operator":"them","granted":true,"id":"rsv_19cae6b6600789baf85c4fa307c0fab09","late":false,"loan_id":"rsv_504f7af28e536e5c8cb183830315755d","nested_compute_ms":0,"nested_cost":0,"nested_tokens":0,"org_id":"acme","parent_id":"rsv_504f7af28e536e5c8cb183830315755d","priced_parts":1,"reserved_cost":2000000000,"state":"committed","task_id":"task-123","unpriced_parts":0},"warnings":[]}',1772452800000);
INSERT INTO "tasks" VALUES('20c574bc01d2c108a2128f7f7996452e','acme','telemetry','key:admin:acme:','20c574bc01d2c108a2128f7f7996452e','c23f438eb62c9da45ebb288502f0a727ae6d26e7770a3e129e2b5ca9b4e13a6e','commit','rsv_504f7af28e536e5c8cb183830315755d','completed',NULL,'{"receipt":{"book":"acme","hash":"09e7d5abd3ec4e201a3f373e4fc832d0fe0148b5f9dfaade06cd85cc1ac21215","sequence":41},"reservation_row":{"at":1772452800000,"beneath_compute_ms":0,"beneath_cost":1500000000,"beneath_tokens":0,"book":"acme","committed_at":1772452800000,"created_at":1772452800000,"ended_at":1772452800000,"entry":41,"envelope":"shared","estimated_parts":0,"expires_at":1772474400000,"from_operator":"them","granted":true,"id":"rsv_504f7af28e536e5c8cb183830315755d","late":false,"loan_id":"rsv_504f7af28e536e5c8cb183830315755d","nested_compute_ms":0,"nested_cost":0,"nested_tokens":0,"operation":"task:execute","org_id":"acme","pointers":"{\"evidence_hash\":\"h\"}","priced_parts":1,"reserved_cost":5000000000,"state":"committed","status":"settled","task_id":"task-123","unpriced_parts":0},"warnings":[]}',1772452800000);
INSERT INTO "tasks" VALUES('1bbee56a3570aa96bba223ab88e3d216','acme','escalation','key:agent:acme:','1bbee56a3570aa96bba223ab88e3d216','131b1c1cfe0dcf9acb5ebbda64513e5cc12dd0928cf6c72d546ff71fa5902cb0','escalate','0ba82003-d0a2-4896-b4ee-c917126fb3cd','auth_required','Escalation 0ba82003-d0a2-4896-b4ee-c917126fb3cd waits for a person.','{"decision":null,"escalation_id":"0ba82003-d0a2-4896-b4ee-c917126fb3cd","expires_at":"2026-03-02T13:00:00Z","modified_input":null,"reason":null,"receipt":{"book":"acme","hash":"40f156b053ad36ce8fec4688f382861d85fbccca4550978df1518e8b57803931","sequence":42},"responded_at":null,"responder":null,"state":"open"}',1772452800000);
CREATE TABLE webhooks (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	sealed TEXT, 
	PRIMARY KEY (id)
);
CREATE UNIQUE INDEX accounts_by_name ON accounts (book, name);
CREATE INDEX cases_by_time ON cases (book, created_at);
CREATE INDEX cases_open ON cases (expires_at) WHERE ended_at IS NULL;
CREATE INDEX checks_by_time ON checks (book, at);
CREATE INDEX checks_by_trace ON checks (book, trace_id);
CREATE INDEX counters_by_series ON counters (series, window_start);
CREATE INDEX escalations_by_time ON escalations (book, created_at);
CREATE INDEX escalations_by_trace ON escalations (book, trace_id) WHERE trace_id IS NOT NULL;
CREATE INDEX escalations_open ON escalations (book, queue) WHERE ended_at IS NULL;
CREATE UNIQUE INDEX events_by_id ON events (id);
CREATE INDEX events_by_time ON events (book, at, sequence);
CREATE INDEX events_by_trace ON events (book, trace_id, at, sequence);
CREATE INDEX journal_by_time ON journal (book, at, sequence);
CREATE INDEX journal_of_policies ON journal (book, operation, at, sequence) WHERE operation = 'set_policy' OR operation = 'delete_policy';
CREATE UNIQUE INDEX keys_by_secret ON keys (secret_hash);
CREATE INDEX loans_by_time ON loans (book, created_at);
CREATE INDEX loans_by_work ON loans (task_fingerprint) WHERE task_fingerprint IS NOT NULL;
CREATE INDEX loans_due ON loans (book, stalls_at) WHERE stalls_at IS NOT NULL;
CREATE INDEX loans_silent ON loans (book, peer) WHERE silent;
CREATE INDEX outbox_by_due ON outbox (kind, due_at);
CREATE INDEX outbox_by_lane ON outbox (lane, sequence);
CREATE UNIQUE INDEX policies_by_name ON policies (book, org_id, name, kind);
CREATE INDEX postings_by_time ON postings (book, at);
CREATE INDEX adjustments_by_time ON postings (book, at) WHERE event_id IS NULL AND reservation_id IS NULL;
CREATE INDEX prices_by_book ON prices (book);
CREATE INDEX push_configs_by_task ON push_configs (task_id);
CREATE INDEX reconciliations_by_time ON reconciliations (book, created_at);
CREATE INDEX rollups_by_time ON rollups (book, at);
CREATE INDEX hourly_rollups_by_time ON hourly_rollups (book, at);
CREATE INDEX checkpoints_by_issuer ON statements (issuer, at) WHERE type = 'checkpoint';
CREATE INDEX statements_by_subject ON statements (subject, version);
CREATE INDEX tasks_by_owner ON tasks (owner, updated_at) WHERE result IS NOT NULL;
CREATE INDEX reservations_by_trace ON reservations (book, trace_id) WHERE trace_id IS NOT NULL;
CREATE INDEX reservations_open ON reservations (book, expires_at) WHERE ended_at IS NULL;
CREATE INDEX reservations_by_time ON reservations (book, created_at);
CREATE INDEX events_by_span_key ON events (span_key, org_id) WHERE span_key IS NOT NULL;
CREATE INDEX events_by_parent_key ON events (parent_key, org_id) WHERE parent_key IS NOT NULL;
CREATE INDEX events_by_call_key ON events (call_key, tokens) WHERE call_key IS NOT NULL;
CREATE INDEX escalations_by_escalation_id ON escalations (escalation_id);
CREATE INDEX reservations_by_loan ON reservations (book, loan_id, agent_id) WHERE loan_id IS NOT NULL;
CREATE INDEX reservations_open_by_loan ON reservations (book, loan_id, state) WHERE loan_id IS NOT NULL AND ended_at IS NULL;
CREATE INDEX escalations_by_queue ON escalations (book, kind, queue) WHERE queue IS NOT NULL;
CREATE INDEX cases_open_by_key ON cases (book, opened_by) WHERE ended_at IS NULL;
CREATE INDEX late_spend_by_day ON late_spend (billed_day_id);
CREATE INDEX reservations_by_parent ON reservations (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX postings_by_reservation ON postings (reservation_id) WHERE reservation_id IS NOT NULL;
CREATE INDEX pauses_by_entry ON pauses (book, entry);
CREATE INDEX policies_by_entry ON policies (book, entry);
CREATE INDEX breakdowns_by_book ON breakdowns (book, name);
CREATE INDEX breakdown_rollups_by_time ON breakdown_rollups (book, breakdown, span, at);
CREATE INDEX opening_balances_by_time ON opening_balances (book, at);
CREATE INDEX remainders_by_entry ON remainders (book, sequence);
COMMIT;
