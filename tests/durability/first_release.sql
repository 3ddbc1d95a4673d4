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
	updated_by TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "accounts" VALUES('04365a7a68f72c22bb71995154826e29','acme',5,'main','acme','openai',NULL,0,0,1772452800000,'key:admin:acme:');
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
	corrected BOOLEAN NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT amendments_never_negative CHECK (cost >= 0 AND tokens >= 0 AND compute_ms >= 0)
);
INSERT INTO "amendments" VALUES('c3f8fa04422f4697d91e32ff07128ae7','acme',8,0,0,NULL,NULL,'acme/lab','researcher',NULL,NULL,NULL,NULL,'c3f8fa04422f59e35aa6cc7a23ea7b58',0);
CREATE TABLE billed_days (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	account_id TEXT NOT NULL, 
	ends_at BIGINT NOT NULL, 
	reconciliation_id TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "billed_days" VALUES('ace052b4a8cc3a7cd5439c2aa381f7a0','acme',15,'04365a7a68f72c22bb71995154826e29',1770768000000,'rec_19cae6b660086c7f048f97cdf03b912d6');
CREATE TABLE bookmarks (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	reader TEXT NOT NULL, 
	sequence BIGINT NOT NULL, 
	due_at BIGINT NOT NULL, 
	failures BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE books (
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
	PRIMARY KEY (book)
);
INSERT INTO "books" VALUES('default',1772452800000,1,'75facd35807d7153ddb791b78948059f10854e5e6c053fb028fd4e287de14243',0,0,NULL,NULL,NULL,0,0,0);
INSERT INTO "books" VALUES('acme',1772452800000,16,'de1666c771135e1c01176d164ec05188be2073e00416389d11ed7a5d1cda526b',12,1,1772453100000,1770768000000,'rules_19cae6b6600e98a186dc6475c3c7b1a9a',5502800100,1107,0);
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
INSERT INTO "checks" VALUES('acme',11,13,'acme',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1772452800000,1000000000,NULL,NULL,NULL,'proceed',NULL);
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
	unpriced_events BIGINT NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT counters_never_negative CHECK (held_cost >= 0 AND held_tokens >= 0 AND held_compute_ms >= 0)
);
INSERT INTO "counters" VALUES('991df818a5cf2fed5bed629cd5929c3d','acme','a295653bf65824a8435e885f06171452',1772303400000,NULL,NULL,NULL,502800100,1107,0,5000000000,0,0,0);
INSERT INTO "counters" VALUES('c8ca2af8aeea5979998b6c99091e3c18','acme','318cfbd186b2dd504d06cfefa07ecbba',0,NULL,'acme','run-1',4000000100,7,0,0,0,0,0);
INSERT INTO "counters" VALUES('b9e67f7d360dc466c9d19321c4e76a89','acme','77b8e6bdbc6618fc1f27868bc761053f',1772323200000,NULL,NULL,NULL,502800100,1107,0,5000000000,0,0,0);
INSERT INTO "counters" VALUES('5fe8a81f81866159014fc58d4b83bd58','acme','a295653bf65824a8435e885f06171452',1769884200000,NULL,NULL,NULL,5000000000,0,0,0,0,0,0);
INSERT INTO "counters" VALUES('aa47ee220bbf21cc283b03f731f51dab','acme','77b8e6bdbc6618fc1f27868bc761053f',1769904000000,NULL,NULL,NULL,5000000000,0,0,0,0,0,0);
INSERT INTO "counters" VALUES('6755c7bdb1795153e74123fd05d1f19a','acme','318cfbd186b2dd504d06cfefa07ecbba',0,NULL,'acme/lab','run-1',2800000,1100,0,0,0,0,0);
INSERT INTO "counters" VALUES('91353d78332e84ca6465a8f03d91907b','acme','318cfbd186b2dd504d06cfefa07ecbba',0,NULL,'acme','report',500000000,0,0,2000000000,0,0,0);
INSERT INTO "counters" VALUES('3df89a833848c77ef270d9c11bd1704f','acme','318cfbd186b2dd504d06cfefa07ecbba',0,NULL,'acme','task-123',0,0,0,3000000000,0,0,0);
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
INSERT INTO "escalations" VALUES('ce16f20e71acdc77cbb8f5796d3e0ab9','acme',14,'019cae6b-6600-7a5f-b129-83a80f3a2ed5','approval','acme',NULL,NULL,'rsv_19cae6b6600d353d1886e96e2d16cbe93','968931a99538149304b020cd9bf74c54','{"agent_id":"spendbook","autonomy_level":"act","context":{"goal_id":null,"org_id":"acme","trace_id":"none"},"details":{"amounts":{"cost_usd":"25.00"},"kind":"approval","limits":[],"requested_by":"key:admin:acme:","reservation_id":"rsv_19cae6b6600d353d1886e96e2d16cbe93"},"escalation_id":"019cae6b-6600-7a5f-b129-83a80f3a2ed5","priority":"high","proposed_action":{"capability":"&govern.telemetry","input_summary":"A caller in acme asks for $25.00.","operation":"approval","rationale":"Policy ''monthly'' of acme: the cost exceeds $20.00."},"timeout_seconds":3600,"trigger":"cost_exceeds","trigger_detail":{"boundary_rule":null,"confidence":null,"cost_usd":25.0}}','{"excused":{},"lifetime":300000,"task_id":"47a28b881752e2dd10eb88749f1b3b7a"}','open',NULL,NULL,1772452800000,1772456400000,NULL);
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
	stated TEXT, 
	PRIMARY KEY (book, sequence), 
	CONSTRAINT events_never_negative CHECK (cost >= 0 AND tokens >= 0 AND compute_ms >= 0)
);
INSERT INTO "events" VALUES('acme',1,7,'acme','Zoë 🤖
',NULL,NULL,'run-1','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452800000,100,7,NULL,NULL,'6a2979d0c9aef42415dfe8cffa5aa336','3cb2671ad684dd3a0ad1b54f46801a49','first',NULL,NULL,NULL,'ok',NULL,'{"input_tokens":7}','{"large":1e+22,"small":1e-7,"text":"\" "}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "events" VALUES('acme',3,8,'acme/lab','researcher',NULL,NULL,'run-1','&reason.plan','plan',NULL,'house',NULL,'{"team":"a"}',1772452800000,2800000,1100,NULL,NULL,'c3f8fa04422f4697d91e32ff07128ae7','e57acb732c793bc12eb231b3fe229455','outer',NULL,'r',NULL,'ok',NULL,'{"input_tokens":1000,"output_tokens":100}',NULL,NULL,'{"model":"house","price_id":"cc55907107c416d21dc8ca21c252ab76","source":"set_price","version":"1"}','model_call','1f23fa736238fa41outer',NULL,'4f651fffc51f1041fe8c99708fa5c6e1','05ccb6272c4c2904','["org_id","agent_id"]');
INSERT INTO "events" VALUES('acme',4,8,'acme/lab','researcher',NULL,NULL,'run-1','&reason.plan','plan',NULL,'house',NULL,'{"team":"a"}',1772452800000,2800000,1100,NULL,NULL,'c3f8fa04422f59e35aa6cc7a23ea7b58','33fdd4d3b1b454d6fe2890c85489428a','inner','outer','r',NULL,'ok',NULL,'{"input_tokens":1000,"output_tokens":100}',NULL,NULL,'{"model":"house","price_id":"cc55907107c416d21dc8ca21c252ab76","source":"set_price","version":"1"}','model_call','1f23fa736238fa41inner','1f23fa736238fa41outer','4f651fffc51f1041fe8c99708fa5c6e1','05ccb6272c4c2904','["org_id","agent_id"]');
INSERT INTO "events" VALUES('acme',5,8,'acme','researcher',NULL,NULL,'run-1','&reason.plan','plan','openai',NULL,NULL,NULL,1770717600000,4000000000,NULL,NULL,NULL,'6a2979d0c9ae6702c929f1a13ab47a59','b46fa2fc2ac44fd5ebb5072ea8997025','old',NULL,NULL,NULL,'ok',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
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
	hash TEXT NOT NULL, 
	PRIMARY KEY (book, sequence)
);
INSERT INTO "journal" VALUES('default',1,1772452800000,'default','create_signing_key','operator','NibbCYPY7CFeChcx50oU1qKCcltQlFqSLfU6makwy_0','{"revokes_earlier":false}','{"signing_keys":{"NibbCYPY7CFeChcx50oU1qKCcltQlFqSLfU6makwy_0":"acca4ac8aaaa2da1fa1726e72dac24fa8c007e9cf15e3ebb29d72d3f7f441b6c"}}','54e1a9d276bcad446342ae1e9a43dbc377b79f6efb1fc5f0dd654fdb14f3ad5e',NULL,'75facd35807d7153ddb791b78948059f10854e5e6c053fb028fd4e287de14243');
INSERT INTO "journal" VALUES('acme',1,1772452800000,'acme','set_policy','key:admin:acme:','c6848d7993a44a241b422b076edf7ec8','{"escalate_when":{"cost_exceeds_usd":"20.00"},"max_cost_usd_per_period":"100.00","mode":"enforce","name":"monthly","period":"month","request_id":"0f3320f1e09d4bc29e0c061e7d94cf50","time_zone":"Asia/Kolkata","version":1,"warn_at_percent":72.5}','{"policies":{"c6848d7993a44a241b422b076edf7ec8":"16b646f3c81eb0ff9ec70285a5746040916f14f0c92d23d33ca752ce9d2ee038"}}','baee835555061ae3e9974be39824541341ac0d3472e2fe4a9e68f5e95455bf41',NULL,'c5f7892396fa536c1f4d07522dc476b74597b6346d10e411a2cc02318dfc9599');
INSERT INTO "journal" VALUES('acme',2,1772452800000,'acme','set_policy','key:admin:acme:','e8167ff01df3b82354e75e8c6eedbb32','{"max_cost_usd_per_task":"30.00","mode":"enforce","name":"tasks","period":"month","request_id":"0a645100d4804d839fce0337a1d37680","time_zone":"UTC","version":1,"warn_at_percent":80.0}','{"policies":{"e8167ff01df3b82354e75e8c6eedbb32":"6e3dd5da41ddd43d41dc6c31760f64b17d45492d7d0c7df57a54d5111fc60630"}}','0e2de9cdb66710dd88e6c557f3e78a67a62a7f301cfade977c0e1963fd2f4ed9','c5f7892396fa536c1f4d07522dc476b74597b6346d10e411a2cc02318dfc9599','f02742d6eec491d19fa238a6a2ad0708bfaf7812df21d59803df0c90b8e809ee');
INSERT INTO "journal" VALUES('acme',3,1772452800000,'acme/lab','create_key','key:admin:acme:','key_951ebc7735f97dca','{"org_id":"acme/lab","request_id":"e681ff27e7a242bf8ff6b85b11e4f484","role":"agent"}','{"keys":{"key_951ebc7735f97dca":"88d37f823f9d397ee44226a7f77a14d4a0ada966775e11ef0a898fadc55c8824"}}','0bf32d44073e407f034b8f0321f31fb89a36469905b71f21d70bc595488ed351','f02742d6eec491d19fa238a6a2ad0708bfaf7812df21d59803df0c90b8e809ee','330efdc36dfb126b5e984c9e425728948074f0871c1a627b277124949bf7344e');
INSERT INTO "journal" VALUES('acme',4,1772452800000,'acme','set_price','key:admin:acme:','cc55907107c416d21dc8ca21c252ab76','{"input_mtok":"2.00","model":"house","output_mtok":"8.00","request_id":"8a0c50722aa0415188cb28a0e32084ec","since":null,"version":1}','{"prices":{"cc55907107c416d21dc8ca21c252ab76":"83d505cf9732508665610ea93d6ef93fb849f3d70aaaf929ce8d8896699c4408"}}','1fa0ac07c30367dea4c46070fc7e77a10ddfa8fe960554d63cf297635b35caf7','330efdc36dfb126b5e984c9e425728948074f0871c1a627b277124949bf7344e','73af73c3f6ae739ddc8b4781658621cac7b59054ff9259bfc98e5bed0868496b');
INSERT INTO "journal" VALUES('acme',5,1772452800000,'acme','set_account','key:admin:acme:','04365a7a68f72c22bb71995154826e29','{"name":"main","provider":"openai","request_id":"3cfbed08c27b4ea3a0e7bb15d5fead00"}','{"accounts":{"04365a7a68f72c22bb71995154826e29":"f64a40e463d6ca45de92419f48ded210476342887d659113a25f3d91a9121abc"}}','5d572bb0a840f41daa50e985686403543f8ef2ff7449174b59de00935238ff6b','73af73c3f6ae739ddc8b4781658621cac7b59054ff9259bfc98e5bed0868496b','78eb478830d72adca26dc9fc7daf90b12e3210158bfcabdf5e14a49552aa9eff');
INSERT INTO "journal" VALUES('acme',6,1772452800000,'acme','publish_envelope','key:admin:acme:','7ca41fd1c97f8c5a388ea7482fba467a','{"approved_at":"2026-03-02T12:00:00.000Z","approved_by":"key:admin:acme:","cap":"80.00","currency":"USD","name":"shared","operator_id":"us","org_id":"acme","period":"month","request_id":"ff7c369fde6f49f2ad9901cd74740691","share_work":true,"signature":"eyJhbGciOiJFUzI1NiIsImtpZCI6Ik5pYmJDWVBZN0NGZUNoY3g1MG9VMXFLQ2NsdFFsRnFTTGZVNm1ha3d5XzAiLCJ0eXAiOiJKT1NFIn0.eyJhcHByb3ZlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImFwcHJvdmVkX2J5Ijoia2V5OmFkbWluOmFjbWU6IiwiY2FwIjoiODAuMDAiLCJjdXJyZW5jeSI6IlVTRCIsIm5hbWUiOiJzaGFyZWQiLCJvcGVyYXRvcl9pZCI6InVzIiwib3JnX2lkIjoiYWNtZSIsInBlcmlvZCI6Im1vbnRoIiwic2hhcmVfd29yayI6dHJ1ZSwidHlwZSI6ImVudmVsb3BlIiwidmVyc2lvbiI6MX0.ViiwhhRHGCtV65a-E-r_Dz5tvDC-r6JYaDNXm97Zd045ockykLihg9SWfDe7Cc7sCMYylSc1Yg_GjcV4QogFVQ","type":"envelope","version":1}','{"policies":{"7ca41fd1c97f8c5a388ea7482fba467a":"9bb62d7878f5c87ddcf4607654c1a571dd30c98a1f409eeeebf30e4f358c033d"}}','45cac936aff3c75cdae90e900af3891eee36a41f410a5dd7a60e336d2296ceb8','78eb478830d72adca26dc9fc7daf90b12e3210158bfcabdf5e14a49552aa9eff','e4d9a74684ddb382a882699f7b9ff80bc5cdcb3f95d810dd106d5f44852345c1');
INSERT INTO "journal" VALUES('acme',7,1772452800000,'acme','emit','key:admin:acme:',NULL,'{"accepted":1,"duplicates":0,"request_id":"978b1ed337c64b4885c14d578cfe8304"}','{"events":"45e47643e99bada68689f9f24581578d0207982ab54faaf46843ebb37ef9b286","postings":"dba7f76d8ce076c39244e128ca75f5b6946cc9b529ccbc55fc0b66bcf24a7e52"}','a16c5bb7d3e24db000e744dfd6225243aad49347be901cc98c9d080ccd978a4f','e4d9a74684ddb382a882699f7b9ff80bc5cdcb3f95d810dd106d5f44852345c1','41dd8fbb715edd48c505aeed9e3e41c7ef848f2de45d094003036ba0ecb0c98d');
INSERT INTO "journal" VALUES('acme',8,1772452800000,'acme','emit','key:admin:acme:',NULL,'{"accepted":3,"duplicates":0,"request_id":"de897915b5d34a81972f19a2c34e36c2"}','{"amendments":{"c3f8fa04422f4697d91e32ff07128ae7":"c9f97fb22895a7bca3a498c059e7005d4039306462c916345e2164afff0e5b56"},"events":"8d5d2d130d5378970deeafe9bc85681acba2d9b95f4522204ec1572dbb4556f9","postings":"80a4a6ef45b47de4d71c4b38fe5c124bc3125063af43fb888fbf8e7938611eca"}','133737f7347a1ebb9d5c552d8c0fd0421b87457d88b523aace03e57b7536b594','41dd8fbb715edd48c505aeed9e3e41c7ef848f2de45d094003036ba0ecb0c98d','661b4d30687e655ebc0a34acf760dde5c3eaf141f65b5d68994ae63e45294297');
INSERT INTO "journal" VALUES('acme',9,1772452800000,'acme','reserve','key:admin:acme:','rsv_19cae6b66009ea14dac46244cc9a48771','{"agent_id":"writer","cost_usd":"2.50","request_id":"kept","state":"held","task_id":"report"}','{"reservations":{"rsv_19cae6b66009ea14dac46244cc9a48771":"0f56d82c5fe316e438153818722bbf5fcb9ce464fafe5c72cd2b8680ae4ad04f"}}','4b8298538b60767f5cdb3f7eca0d46f1d152404cea40035d84b8741017ea9585','661b4d30687e655ebc0a34acf760dde5c3eaf141f65b5d68994ae63e45294297','36039c48e287776b143d56d6eee5cb7130ac8d0ad3d1c6b9653e5966918e7c55');
INSERT INTO "journal" VALUES('acme',10,1772452800000,'acme','reserve','key:admin:acme:','rsv_19cae6b6600aede53f8ec3045b3623f4b','{"cost_usd":"1.00","parent_reservation_id":"rsv_19cae6b66009ea14dac46244cc9a48771","request_id":"02d941e0ffe9453f9dcfc6076e44e1fe","state":"held"}','{"reservations":{"rsv_19cae6b66009ea14dac46244cc9a48771":"6a176328927761bc8e547a7a3760577b402a3ebff5c4b6a7d13e54524b554ee4","rsv_19cae6b6600aede53f8ec3045b3623f4b":"21d5b30f4cb5f1bb6dc449870750819d41c0af2b7ddcf63b98072ece3ccd2a90"}}','cad4909800a83d69e802271e01a36dc46e7ff299dd81dcffcc6183cfde8857cc','36039c48e287776b143d56d6eee5cb7130ac8d0ad3d1c6b9653e5966918e7c55','e04e3a9266e61ac276f23412433dbbb1b5c0963f49605cf018c4db49bc7a916a');
INSERT INTO "journal" VALUES('acme',11,1772452800000,'acme','commit','key:admin:acme:','rsv_19cae6b6600aede53f8ec3045b3623f4b','{"cost_usd":"0.75","request_id":"e0aced3dc0f149c4a624d669ce767349","state":"committed"}','{"postings":"61c734a916484ef2882b78329a398e9fc8e727b2c0acb53828cdc6bb88da766b","reservations":{"rsv_19cae6b66009ea14dac46244cc9a48771":"fc428fe056257e71f03fbff47cab6e6c022712e20c546d7fa24e345cf57ba404","rsv_19cae6b6600aede53f8ec3045b3623f4b":"bbe5ef693ae7bf452d418ad27269bb0d1d36c35362cdfd7b9b3b4cd708c35cc3"}}','3dcc7988dffabc379eeb459846375093f389878cad07d19637d0aeb315775751','e04e3a9266e61ac276f23412433dbbb1b5c0963f49605cf018c4db49bc7a916a','6b68b72243a1e8e2d8d83911834d7db65083ed646f94a0f2d1546784768bf012');
INSERT INTO "journal" VALUES('acme',12,1772452800000,'acme','correct','key:admin:acme:','rsv_19cae6b6600aede53f8ec3045b3623f4b','{"after":{"cost_usd":"0.50"},"before":{"cost_usd":"0.75"},"reason":"a typo","request_id":"2600126d6d9b49f8a0f94f4853358412"}','{"postings":"c158c92f541730d4e954ca99c69740047e0da9865f38ea916837adff294209cc","reservations":{"rsv_19cae6b66009ea14dac46244cc9a48771":"b44155ae13b98d1a2777aeb798cb800bcc57fe5b5daf70a08ad667c97177d612","rsv_19cae6b6600aede53f8ec3045b3623f4b":"c3392feef876db5bae99ac99d6f092802f93f076c9a248e3659cdc0beb19c09e"}}','92249de589400efb9201dd1c754984b3591b94ceb1f22a83e016489c69d218b6','6b68b72243a1e8e2d8d83911834d7db65083ed646f94a0f2d1546784768bf012','485fac6a25841418b8c5afd3ab16bfda0025b7845eebbfecc49a19432332a40a');
INSERT INTO "journal" VALUES('acme',13,1772452800000,'acme','budget_check','key:admin:acme:',NULL,'{"cost_usd":"1.00","recommended_action":"proceed","request_id":"5ced4a8ebfcf49e29162d34890c12e54"}','{"checks":"577dacf77b3274acb90ff526d02fc7c672fc67fe85290244a28274be84fc6182"}','f07e0aaeb1ca9bc3d9e012de878b6701c56ea8e56922f25d8a6805ce0a71091f','485fac6a25841418b8c5afd3ab16bfda0025b7845eebbfecc49a19432332a40a','0f7ea11fbd3ad1ffe495bd734d3ba53afa70741d334bef5030e4572c8a16eb02');
INSERT INTO "journal" VALUES('acme',14,1772452800000,'acme','reserve','key:admin:acme:','rsv_19cae6b6600d353d1886e96e2d16cbe93','{"cost_usd":"25.00","request_id":"b4612321971349c0992a837bfddca3f3","state":"pending_approval"}','{"escalations":{"ce16f20e71acdc77cbb8f5796d3e0ab9":"88c5d4c66b91539165f34027a71f28571746904e4f73ef029684cf21f5e75698"},"reservations":{"rsv_19cae6b6600d353d1886e96e2d16cbe93":"2b2f77d45a45dedbb73d25bac26c2bd2410e008281b7dafc449c76922f493a99"}}','075beb139c655a8af89ff727e8bdd99e77eed499476b0df87972cd95bd90a550','0f7ea11fbd3ad1ffe495bd734d3ba53afa70741d334bef5030e4572c8a16eb02','1dd256fa1be4f7fc3eaea187837cfbcd931bbb09721ff838c2775d4c864164f5');
INSERT INTO "journal" VALUES('acme',15,1772452800000,'acme','reconcile','key:admin:acme:','rec_19cae6b660086c7f048f97cdf03b912d6','{"adjusted_usd":"1.00","billing_account":"main","exports":[{"format":"FOCUS CSV","name":"file-0","sha256":"c89b7569e2ac40009b8df2e3a08adfc773c9cb52997985b47ee42f62af36cf64"}],"request_id":"1a37e98a385f495fbfa211027cf95539","total":{"billed_usd":"5.00","delta_usd":"1.00","recorded_usd":"4.00","status":"underreported","unreported_usd":"1.00"}}','{"billed_days":{"ace052b4a8cc3a7cd5439c2aa381f7a0":"98f7571c5f2c10dd39112e470b69f4c9e51ec8c41cfb985e7cbf12d4b67c2df5"},"postings":"7943e076f7c50a1af3c9ee665a448f9e0a089a1625e931b439f163720681dca8","reconciliations":{"rec_19cae6b660086c7f048f97cdf03b912d6":"64705d282a35646fc520fa62059144a5aea62477dc2b30618b1c41fe6bac688b"}}','5a8ec3247a73f9ca8c0969dd17889307fc9ec27d11c3239f265c37a797b66a18','1dd256fa1be4f7fc3eaea187837cfbcd931bbb09721ff838c2775d4c864164f5','2871e6f9c6c76d89af1ba262058f27a27a42be7b98a0677b5450ac51f0aa4536');
INSERT INTO "journal" VALUES('acme',16,1772452800000,'acme','request_reservation','key:peer:acme:them','rsv_bce4b20d8334bcb0e6f9c7961c04f48a','{"authority_scope":"task:execute","currency":"USD","expires_at":"2026-03-02T18:00:00Z","from_operator":"them","max_amount":"3.00","period":"2026-03","request_id":"b7a2f075fd9d433eb815674eb089ba13","root_task_id":"task-123","state":"held","to_operator":"us"}','{"loans":{"rsv_bce4b20d8334bcb0e6f9c7961c04f48a":"af15231636fbec5383b15f32409da7a1ce60fa1c553931149f445e0a92d5b399"},"reservations":{"rsv_bce4b20d8334bcb0e6f9c7961c04f48a":"ec697890548a6cadb8883ff1d49d7ce35db204f9c68f5f38537bfaeb6a6926a9"},"statements":{"b4fd51b12b3b180a0ae4031ef86e32d5":"0ae5323a37eca50593a9491b8af928da79aa042c1b84376cba19f7779665b1ff"}}','a63a146306e6d224eadbc59cf2af5cb341ae5efad3178aefdd8ebe947324add9','2871e6f9c6c76d89af1ba262058f27a27a42be7b98a0677b5450ac51f0aa4536','de1666c771135e1c01176d164ec05188be2073e00416389d11ed7a5d1cda526b');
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
	revoked_at BIGINT, 
	PRIMARY KEY (id)
);
INSERT INTO "keys" VALUES('key_951ebc7735f97dca','acme',3,'5b38dd2113bcf581e0aa2de88fb60ca5c9339219da23c0c9279175e9582cf557','agent','acme/lab',NULL,NULL,NULL,1772452800000,NULL);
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
INSERT INTO "loans" VALUES('rsv_bce4b20d8334bcb0e6f9c7961c04f48a','acme',16,'acme','them',1,'{"authority_scope":"task:execute","currency":"USD","expires_at":"2026-03-02T18:00:00Z","from_operator":"them","max_amount":"3.00","period":"2026-03","request_id":"b7a2f075fd9d433eb815674eb089ba13","root_task_id":"task-123","to_operator":"us"}','5359324130e458dff2c53db19ccf3f1e',NULL,1772452800000,1772474400000,'{"authority_scope":"task:execute","cap_check":"fits","currency":"USD","envelope":{"approved_at":"2026-03-02T12:00:00.000Z","approved_by":"key:admin:acme:","cap":"80.00","name":"shared","version":1},"expires_at":"2026-03-02T18:00:00Z","from_operator":"them","held_amount":"3.00","issued_at":"2026-03-02T12:00:00.000Z","issuer":"us","max_amount":"3.00","period":"2026-03","request_id":"b7a2f075fd9d433eb815674eb089ba13","requested_at":"2026-03-02T12:00:00.000Z","reservation_id":"rsv_bce4b20d8334bcb0e6f9c7961c04f48a","root_task_id":"task-123","state":"held","to_operator":"us","type":"acceptance","version":1}','eyJhbGciOiJFUzI1NiIsImtpZCI6Ik5pYmJDWVBZN0NGZUNoY3g1MG9VMXFLQ2NsdFFsRnFTTGZVNm1ha3d5XzAiLCJ0eXAiOiJKT1NFIn0.eyJhdXRob3JpdHlfc2NvcGUiOiJ0YXNrOmV4ZWN1dGUiLCJjYXBfY2hlY2siOiJmaXRzIiwiY3VycmVuY3kiOiJVU0QiLCJlbnZlbG9wZSI6eyJhcHByb3ZlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImFwcHJvdmVkX2J5Ijoia2V5OmFkbWluOmFjbWU6IiwiY2FwIjoiODAuMDAiLCJuYW1lIjoic2hhcmVkIiwidmVyc2lvbiI6MX0sImV4cGlyZXNfYXQiOiIyMDI2LTAzLTAyVDE4OjAwOjAwWiIsImZyb21fb3BlcmF0b3IiOiJ0aGVtIiwiaGVsZF9hbW91bnQiOiIzLjAwIiwiaXNzdWVkX2F0IjoiMjAyNi0wMy0wMlQxMjowMDowMC4wMDBaIiwiaXNzdWVyIjoidXMiLCJtYXhfYW1vdW50IjoiMy4wMCIsInBlcmlvZCI6IjIwMjYtMDMiLCJyZXF1ZXN0X2lkIjoiYjdhMmYwNzVmZDlkNDMzZWI4MTU2NzRlYjA4OWJhMTMiLCJyZXF1ZXN0ZWRfYXQiOiIyMDI2LTAzLTAyVDEyOjAwOjAwLjAwMFoiLCJyZXNlcnZhdGlvbl9pZCI6InJzdl9iY2U0YjIwZDgzMzRiY2IwZTZmOWM3OTYxYzA0ZjQ4YSIsInJvb3RfdGFza19pZCI6InRhc2stMTIzIiwic3RhdGUiOiJoZWxkIiwidG9fb3BlcmF0b3IiOiJ1cyIsInR5cGUiOiJhY2NlcHRhbmNlIiwidmVyc2lvbiI6MX0.-gQQ0lL0p6YclGx7j7GNkQkqYH5ZFntQeRw8HcfRgKmSd66GJlSGRSEhKuLKVGMeckrNUbolL1Byq10L2Z8_uw','{"approved_at":"2026-03-02T12:00:00.000Z","approved_by":"key:admin:acme:","cap":"80.00","currency":"USD","name":"shared","operator_id":"us","org_id":"acme","period":"month","share_work":true,"signature":"eyJhbGciOiJFUzI1NiIsImtpZCI6Ik5pYmJDWVBZN0NGZUNoY3g1MG9VMXFLQ2NsdFFsRnFTTGZVNm1ha3d5XzAiLCJ0eXAiOiJKT1NFIn0.eyJhcHByb3ZlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImFwcHJvdmVkX2J5Ijoia2V5OmFkbWluOmFjbWU6IiwiY2FwIjoiODAuMDAiLCJjdXJyZW5jeSI6IlVTRCIsIm5hbWUiOiJzaGFyZWQiLCJvcGVyYXRvcl9pZCI6InVzIiwib3JnX2lkIjoiYWNtZSIsInBlcmlvZCI6Im1vbnRoIiwic2hhcmVfd29yayI6dHJ1ZSwidHlwZSI6ImVudmVsb3BlIiwidmVyc2lvbiI6MX0.ViiwhhRHGCtV65a-E-r_Dz5tvDC-r6JYaDNXm97Zd045ockykLihg9SWfDe7Cc7sCMYylSc1Yg_GjcV4QogFVQ","type":"envelope","version":1}','{"limits":[{"held":"2.00","limit":"max_cost_usd_per_period","max":"100.00","org_id":"acme","percent_used":2.5,"policy":"monthly","policy_version":1,"remaining":"97.4971999","requested":"3.00","resets_at":"2026-03-31T18:30:00Z","spent":"0.5028001","status":"ok"},{"held":"2.00","limit":"cap","max":"80.00","org_id":"acme","percent_used":3.13,"policy":"shared","policy_version":1,"remaining":"77.4971999","requested":"3.00","resets_at":"2026-04-01T00:00:00Z","spent":"0.5028001","status":"ok"},{"held":"0.00","limit":"max_cost_usd_per_task","max":"30.00","org_id":"acme","percent_used":0.0,"policy":"tasks","policy_version":1,"remaining":"30.00","requested":"3.00","resets_at":null,"spent":"0.00","status":"ok","task_id":"task-123"}],"result":"fits"}',NULL,NULL,0);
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
INSERT INTO "outbox" VALUES('36d7a4158c1247c253d25a3bfdde3e5a','acme','escalation','2b3a24bf37fa3f575bf5bbf824f25ae3',1,'{"action":"escalate","id":"ce16f20e71acdc77cbb8f5796d3e0ab9"}',1772452800000,1772452800000,0,NULL);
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
	updated_by TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "policies" VALUES('c6848d7993a44a241b422b076edf7ec8','acme',1,'acme','monthly','policy',1,'{"escalate_when":{"cost_exceeds_usd":"20.00"},"max_cost_usd_per_period":"100.00","mode":"enforce","period":"month","time_zone":"Asia/Kolkata","warn_at_percent":72.5}',NULL,1772452800000,'key:admin:acme:');
INSERT INTO "policies" VALUES('e8167ff01df3b82354e75e8c6eedbb32','acme',2,'acme','tasks','policy',1,'{"max_cost_usd_per_task":"30.00","mode":"enforce","period":"month","time_zone":"UTC","warn_at_percent":80.0}',NULL,1772452800000,'key:admin:acme:');
INSERT INTO "policies" VALUES('7ca41fd1c97f8c5a388ea7482fba467a','acme',6,'acme','shared','envelope',1,'{"approved_at":"2026-03-02T12:00:00.000Z","approved_by":"key:admin:acme:","cap":"80.00","currency":"USD","name":"shared","operator_id":"us","org_id":"acme","period":"month","share_work":true,"signature":"eyJhbGciOiJFUzI1NiIsImtpZCI6Ik5pYmJDWVBZN0NGZUNoY3g1MG9VMXFLQ2NsdFFsRnFTTGZVNm1ha3d5XzAiLCJ0eXAiOiJKT1NFIn0.eyJhcHByb3ZlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImFwcHJvdmVkX2J5Ijoia2V5OmFkbWluOmFjbWU6IiwiY2FwIjoiODAuMDAiLCJjdXJyZW5jeSI6IlVTRCIsIm5hbWUiOiJzaGFyZWQiLCJvcGVyYXRvcl9pZCI6InVzIiwib3JnX2lkIjoiYWNtZSIsInBlcmlvZCI6Im1vbnRoIiwic2hhcmVfd29yayI6dHJ1ZSwidHlwZSI6ImVudmVsb3BlIiwidmVyc2lvbiI6MX0.ViiwhhRHGCtV65a-E-r_Dz5tvDC-r6JYaDNXm97Zd045ockykLihg9SWfDe7Cc7sCMYylSc1Yg_GjcV4QogFVQ","type":"envelope","version":1}',NULL,1772452800000,'key:admin:acme:');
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
	reservation_id TEXT, 
	PRIMARY KEY (book, sequence)
);
INSERT INTO "postings" VALUES('acme',2,7,'acme','Zoë 🤖
',NULL,NULL,'run-1','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452800000,NULL,NULL,NULL,NULL,100,7,0,1,0,0,0,0,'6a2979d0c9aef42415dfe8cffa5aa336',NULL);
INSERT INTO "postings" VALUES('acme',6,8,'acme','researcher',NULL,NULL,'run-1','&reason.plan','plan','openai',NULL,NULL,NULL,1770717600000,NULL,NULL,NULL,NULL,4000000000,0,0,1,0,0,0,0,'6a2979d0c9ae6702c929f1a13ab47a59',NULL);
INSERT INTO "postings" VALUES('acme',7,8,'acme/lab','researcher',NULL,NULL,'run-1','&reason.plan','plan',NULL,'house',NULL,'{"team":"a"}',1772452800000,NULL,NULL,NULL,NULL,2800000,1100,0,1,0,0,0,0,'c3f8fa04422f59e35aa6cc7a23ea7b58',NULL);
INSERT INTO "postings" VALUES('acme',8,8,'acme/lab','researcher',NULL,NULL,'run-1','&reason.plan','plan',NULL,'house',NULL,'{"team":"a"}',1772452800000,NULL,NULL,NULL,NULL,0,0,0,1,0,0,0,0,'c3f8fa04422f4697d91e32ff07128ae7',NULL);
INSERT INTO "postings" VALUES('acme',9,11,'acme','writer',NULL,'report',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1772452800000,NULL,NULL,NULL,NULL,750000000,0,0,0,0,0,0,0,NULL,'rsv_19cae6b6600aede53f8ec3045b3623f4b');
INSERT INTO "postings" VALUES('acme',10,12,'acme','writer',NULL,'report',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1772452800000,NULL,NULL,NULL,NULL,-250000000,0,0,0,0,0,0,0,NULL,'rsv_19cae6b6600aede53f8ec3045b3623f4b');
INSERT INTO "postings" VALUES('acme',12,15,'acme',NULL,NULL,NULL,NULL,NULL,NULL,'openai',NULL,'main',NULL,1770724800000,NULL,NULL,NULL,NULL,1000000000,0,0,0,0,0,0,0,NULL,NULL);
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
INSERT INTO "prices" VALUES('cc55907107c416d21dc8ca21c252ab76','acme',4,'acme','house',NULL,1,'{"input_mtok":"2.00","model":"house","output_mtok":"8.00"}',1772452800000,'key:admin:acme:');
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
INSERT INTO "reconciliations" VALUES('rec_19cae6b660086c7f048f97cdf03b912d6','acme',15,'acme','main',1772452800000,'{"adjusted_usd":"1.00","applied":true,"billing_account":"main","buckets":[{"applied":true,"billed_usd":"5.00","closed":true,"day":"2026-02-10","delta_usd":"1.00","model":null,"recorded_usd":"4.00","status":"underreported","unreported_usd":"1.00"}],"created_at":"2026-03-02T12:00:00Z","created_by":"key:admin:acme:","exports":[{"format":"FOCUS CSV","name":"file-0","sha256":"c89b7569e2ac40009b8df2e3a08adfc773c9cb52997985b47ee42f62af36cf64"}],"org_id":"acme","reconciliation_id":"rec_19cae6b660086c7f048f97cdf03b912d6","status":"underreported","total":{"billed_usd":"5.00","delta_usd":"1.00","recorded_usd":"4.00","status":"underreported","unreported_usd":"1.00"}}');
CREATE TABLE reservations (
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
	estimated_parts BIGINT NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT holds_are_open CHECK (state != 'held' OR (granted AND ended_at IS NULL)), 
	CONSTRAINT reservations_never_negative CHECK (reserved_cost >= 0 AND reserved_tokens >= 0 AND reserved_compute_ms >= 0 AND commit_cost >= 0 AND commit_tokens >= 0 AND commit_compute_ms >= 0 AND beneath_cost >= 0 AND beneath_tokens >= 0 AND beneath_compute_ms >= 0 AND nested_cost >= 0 AND nested_tokens >= 0 AND nested_compute_ms >= 0)
);
INSERT INTO "reservations" VALUES('rsv_19cae6b66009ea14dac46244cc9a48771','acme',12,'acme','writer',NULL,'report',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1772452800000,NULL,NULL,NULL,NULL,NULL,'held',NULL,NULL,NULL,1,0,NULL,NULL,NULL,1772452800000,1772453100000,NULL,NULL,2500000000,NULL,NULL,NULL,NULL,NULL,500000000,0,0,0,0,0,1,0,0);
INSERT INTO "reservations" VALUES('rsv_19cae6b6600aede53f8ec3045b3623f4b','acme',12,'acme','writer',NULL,'report',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1772452800000,NULL,NULL,NULL,NULL,'rsv_19cae6b66009ea14dac46244cc9a48771','committed',NULL,NULL,NULL,1,0,NULL,NULL,NULL,1772452800000,1772453100000,1772452800000,1772452800000,1000000000,NULL,NULL,500000000,NULL,NULL,0,0,0,0,0,0,0,0,0);
INSERT INTO "reservations" VALUES('rsv_19cae6b6600d353d1886e96e2d16cbe93','acme',14,'acme',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1772452800000,NULL,NULL,NULL,NULL,NULL,'pending_approval',NULL,NULL,'019cae6b-6600-7a5f-b129-83a80f3a2ed5',0,0,NULL,NULL,NULL,1772452800000,1772456400000,NULL,NULL,25000000000,NULL,NULL,NULL,NULL,NULL,0,0,0,0,0,0,0,0,0);
INSERT INTO "reservations" VALUES('rsv_bce4b20d8334bcb0e6f9c7961c04f48a','acme',16,'acme',NULL,NULL,'task-123',NULL,NULL,'task:execute',NULL,NULL,NULL,NULL,1772452800000,'rsv_bce4b20d8334bcb0e6f9c7961c04f48a','them',NULL,'shared',NULL,'held',NULL,'accepted',NULL,1,0,NULL,NULL,NULL,1772452800000,1772474400000,NULL,NULL,3000000000,NULL,NULL,NULL,NULL,NULL,0,0,0,0,0,0,0,0,0);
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
INSERT INTO "rollups" VALUES('1e0cf01369218065710350270556e91c4d2edf','acme',100,7,0,1,0,0,0,0,'acme','Zoë 🤖
',1772452800000);
INSERT INTO "rollups" VALUES('1e056812699f753d3a5e4ad2975c46018acb0b','acme',4000000000,0,0,1,0,0,0,0,'acme','researcher',1770717600000);
INSERT INTO "rollups" VALUES('1e0cf0c2f6cb971913240ab77104bac78bfb1c','acme',2800000,1100,0,2,0,0,0,0,'acme/lab','researcher',1772452800000);
INSERT INTO "rollups" VALUES('1e0cf0b1237e9376ba8dbe8402511cb60e20e2','acme',500000000,0,0,0,0,0,0,0,'acme','writer',1772452800000);
INSERT INTO "rollups" VALUES('1e057005ccb6272c4c29048dc37060b56041b0','acme',1000000000,0,0,0,0,0,0,0,'acme',NULL,1770724800000);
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
INSERT INTO "signing_keys" VALUES('NibbCYPY7CFeChcx50oU1qKCcltQlFqSLfU6makwy_0','default',1,'{"alg":"ES256","crv":"P-256","kid":"NibbCYPY7CFeChcx50oU1qKCcltQlFqSLfU6makwy_0","kty":"EC","use":"sig","x":"WrD3f8nUBsRb-E3N3yjG4-5454Z3uKdSZ0QgB8NfQ54","y":"FUZ1Pe9XXyxL667-jBkfPB05FYm7hGLRwfrxrIdtVQc"}','gAAAAABrL3BTE3wt5t8xHb4F7-uNXzpgDF7MPSOtB-CS1f5vZzEZDmZAVJseT-izsixyUzXLXbhc-AaR9ydPfungEMeGmo7tlqFi2vjVp52t9Z7nhELbUOGHuDap2jZQYZvf2uQjuLu6HgkYl6ftZnl8xU9pGKFtBHkgHKMVgwAWjC7neajpEGzV86iaBFAzsQcD3mtlhzuiB4eHXK7wt1AwQ39GlA_LZWiuwLpJIOLDymo1Yum75xIUlGlM_LQdA5iL9SUi-kzUn_KD_yRehxsqAIAyfJjoQkTc7c5bHX7kIp9ePzryp82cxnl5tTnejwN_4jaUqxcG','[]',1772452800000,0);
CREATE TABLE spendbook_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT spendbook_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "spendbook_version" VALUES('0001');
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
INSERT INTO "statements" VALUES('b4fd51b12b3b180a0ae4031ef86e32d5','acme',16,'rsv_bce4b20d8334bcb0e6f9c7961c04f48a','us','acceptance',1,'{"authority_scope":"task:execute","cap_check":"fits","currency":"USD","envelope":{"approved_at":"2026-03-02T12:00:00.000Z","approved_by":"key:admin:acme:","cap":"80.00","name":"shared","version":1},"expires_at":"2026-03-02T18:00:00Z","from_operator":"them","held_amount":"3.00","issued_at":"2026-03-02T12:00:00.000Z","issuer":"us","max_amount":"3.00","period":"2026-03","request_id":"b7a2f075fd9d433eb815674eb089ba13","requested_at":"2026-03-02T12:00:00.000Z","reservation_id":"rsv_bce4b20d8334bcb0e6f9c7961c04f48a","root_task_id":"task-123","state":"held","to_operator":"us","type":"acceptance","version":1}','eyJhbGciOiJFUzI1NiIsImtpZCI6Ik5pYmJDWVBZN0NGZUNoY3g1MG9VMXFLQ2NsdFFsRnFTTGZVNm1ha3d5XzAiLCJ0eXAiOiJKT1NFIn0.eyJhdXRob3JpdHlfc2NvcGUiOiJ0YXNrOmV4ZWN1dGUiLCJjYXBfY2hlY2siOiJmaXRzIiwiY3VycmVuY3kiOiJVU0QiLCJlbnZlbG9wZSI6eyJhcHByb3ZlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImFwcHJvdmVkX2J5Ijoia2V5OmFkbWluOmFjbWU6IiwiY2FwIjoiODAuMDAiLCJuYW1lIjoic2hhcmVkIiwidmVyc2lvbiI6MX0sImV4cGlyZXNfYXQiOiIyMDI2LTAzLTAyVDE4OjAwOjAwWiIsImZyb21fb3BlcmF0b3IiOiJ0aGVtIiwiaGVsZF9hbW91bnQiOiIzLjAwIiwiaXNzdWVkX2F0IjoiMjAyNi0wMy0wMlQxMjowMDowMC4wMDBaIiwiaXNzdWVyIjoidXMiLCJtYXhfYW1vdW50IjoiMy4wMCIsInBlcmlvZCI6IjIwMjYtMDMiLCJyZXF1ZXN0X2lkIjoiYjdhMmYwNzVmZDlkNDMzZWI4MTU2NzRlYjA4OWJhMTMiLCJyZXF1ZXN0ZWRfYXQiOiIyMDI2LTAzLTAyVDEyOjAwOjAwLjAwMFoiLCJyZXNlcnZhdGlvbl9pZCI6InJzdl9iY2U0YjIwZDgzMzRiY2IwZTZmOWM3OTYxYzA0ZjQ4YSIsInJvb3RfdGFza19pZCI6InRhc2stMTIzIiwic3RhdGUiOiJoZWxkIiwidG9fb3BlcmF0b3IiOiJ1cyIsInR5cGUiOiJhY2NlcHRhbmNlIiwidmVyc2lvbiI6MX0.-gQQ0lL0p6YclGx7j7GNkQkqYH5ZFntQeRw8HcfRgKmSd66GJlSGRSEhKuLKVGMeckrNUbolL1Byq10L2Z8_uw',1772452800000);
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
INSERT INTO "tasks" VALUES('8bf50d124948e4042173c51157634f26','acme','telemetry','key:admin:acme:','8bf50d124948e4042173c51157634f26','baee835555061ae3e9974be39824541341ac0d3472e2fe4a9e68f5e95455bf41','set_policy','c6848d7993a44a241b422b076edf7ec8','completed','Policy ''monthly'' of acme is at version 1.','{"escalate_when":{"cost_exceeds_usd":"20.00"},"limits":[{"held":"0.00","limit":"max_cost_usd_per_period","max":"100.00","org_id":"acme","percent_used":0.0,"policy":"monthly","policy_version":1,"remaining":"100.00","requested":null,"resets_at":"2026-03-31T18:30:00Z","spent":"0.00","status":"ok"}],"max_cost_usd_per_period":"100.00","mode":"enforce","name":"monthly","org_id":"acme","period":"month","receipt":{"book":"acme","hash":"c5f7892396fa536c1f4d07522dc476b74597b6346d10e411a2cc02318dfc9599","sequence":1},"time_zone":"Asia/Kolkata","updated_at":"2026-03-02T12:00:00Z","updated_by":"key:admin:acme:","version":1,"warn_at_percent":72.5,"warnings":["No key or spend matches this policy yet; check the names in it"]}',1772452800000);
INSERT INTO "tasks" VALUES('fc871dd1c37af63b36f65c388a10c4f8','acme','telemetry','key:admin:acme:','fc871dd1c37af63b36f65c388a10c4f8','0e2de9cdb66710dd88e6c557f3e78a67a62a7f301cfade977c0e1963fd2f4ed9','set_policy','e8167ff01df3b82354e75e8c6eedbb32','completed','Policy ''tasks'' of acme is at version 1.','{"limits":[{"held":"0.00","limit":"max_cost_usd_per_task","max":"30.00","org_id":"acme","percent_used":0.0,"policy":"tasks","policy_version":1,"remaining":"30.00","requested":null,"resets_at":null,"spent":"0.00","status":"ok"}],"max_cost_usd_per_task":"30.00","mode":"enforce","name":"tasks","org_id":"acme","period":"month","receipt":{"book":"acme","hash":"f02742d6eec491d19fa238a6a2ad0708bfaf7812df21d59803df0c90b8e809ee","sequence":2},"time_zone":"UTC","updated_at":"2026-03-02T12:00:00Z","updated_by":"key:admin:acme:","version":1,"warn_at_percent":80.0,"warnings":["No key or spend matches this policy yet; check the names in it"]}',1772452800000);
INSERT INTO "tasks" VALUES('dbdab931f1dd6f3f4db449371d7d85f9','acme','telemetry','key:admin:acme:','dbdab931f1dd6f3f4db449371d7d85f9','0bf32d44073e407f034b8f0321f31fb89a36469905b71f21d70bc595488ed351','create_key','key_951ebc7735f97dca','completed','Key key_951ebc7735f97dca is active.','{"created_at":"2026-03-02T12:00:00Z","key_id":"key_951ebc7735f97dca","org_id":"acme/lab","receipt":{"book":"acme","hash":"330efdc36dfb126b5e984c9e425728948074f0871c1a627b277124949bf7344e","sequence":3},"revoked_at":null,"role":"agent"}',1772452800000);
INSERT INTO "tasks" VALUES('4447fe19c94a1aa92ae622b5aaa47f63','acme','telemetry','key:admin:acme:','4447fe19c94a1aa92ae622b5aaa47f63','1fa0ac07c30367dea4c46070fc7e77a10ddfa8fe960554d63cf297635b35caf7','set_price','cc55907107c416d21dc8ca21c252ab76','completed','The price of ''house'' in acme is at version 1.','{"input_mtok":"2.00","model":"house","org_id":"acme","output_mtok":"8.00","price_id":"cc55907107c416d21dc8ca21c252ab76","receipt":{"book":"acme","hash":"73af73c3f6ae739ddc8b4781658621cac7b59054ff9259bfc98e5bed0868496b","sequence":4},"since":null,"updated_at":"2026-03-02T12:00:00Z","updated_by":"key:admin:acme:","version":1}',1772452800000);
INSERT INTO "tasks" VALUES('b6f6e85460d6aa563c35a77200b8912c','acme','telemetry','key:admin:acme:','b6f6e85460d6aa563c35a77200b8912c','5d572bb0a840f41daa50e985686403543f8ef2ff7449174b59de00935238ff6b','set_account','04365a7a68f72c22bb71995154826e29','completed','''main'' is an account of acme with openai.','{"name":"main","operator_id":"us","org_id":"acme","provider":"openai","receipt":{"book":"acme","hash":"78eb478830d72adca26dc9fc7daf90b12e3210158bfcabdf5e14a49552aa9eff","sequence":5},"updated_at":"2026-03-02T12:00:00Z","updated_by":"key:admin:acme:"}',1772452800000);
INSERT INTO "tasks" VALUES('67c4b023c851d56addbdd18e75001595','acme','telemetry','key:admin:acme:','67c4b023c851d56addbdd18e75001595','45cac936aff3c75cdae90e900af3891eee36a41f410a5dd7a60e336d2296ceb8','publish_envelope','7ca41fd1c97f8c5a388ea7482fba467a','completed','Envelope ''shared'' of acme is at version 1.','{"approved_at":"2026-03-02T12:00:00Z","approved_by":"key:admin:acme:","cap":"80.00","currency":"USD","limits":[{"held":"0.00","limit":"cap","max":"80.00","org_id":"acme","percent_used":0.0,"policy":"shared","policy_version":1,"remaining":"80.00","requested":null,"resets_at":"2026-04-01T00:00:00Z","spent":"0.00","status":"ok"}],"name":"shared","operator_id":"us","org_id":"acme","period":"month","receipt":{"book":"acme","hash":"e4d9a74684ddb382a882699f7b9ff80bc5cdcb3f95d810dd106d5f44852345c1","sequence":6},"reserved_first_share":null,"share_work":true,"signature":"eyJhbGciOiJFUzI1NiIsImtpZCI6Ik5pYmJDWVBZN0NGZUNoY3g1MG9VMXFLQ2NsdFFsRnFTTGZVNm1ha3d5XzAiLCJ0eXAiOiJKT1NFIn0.eyJhcHByb3ZlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImFwcHJvdmVkX2J5Ijoia2V5OmFkbWluOmFjbWU6IiwiY2FwIjoiODAuMDAiLCJjdXJyZW5jeSI6IlVTRCIsIm5hbWUiOiJzaGFyZWQiLCJvcGVyYXRvcl9pZCI6InVzIiwib3JnX2lkIjoiYWNtZSIsInBlcmlvZCI6Im1vbnRoIiwic2hhcmVfd29yayI6dHJ1ZSwidHlwZSI6ImVudmVsb3BlIiwidmVyc2lvbiI6MX0.ViiwhhRHGCtV65a-E-r_Dz5tvDC-r6JYaDNXm97Zd045ockykLihg9SWfDe7Cc7sCMYylSc1Yg_GjcV4QogFVQ","version":1}',1772452800000);
INSERT INTO "tasks" VALUES('c17a2e136813271d03abc526cdf8d3f0','acme','telemetry','key:admin:acme:','c17a2e136813271d03abc526cdf8d3f0','a16c5bb7d3e24db000e744dfd6225243aad49347be901cc98c9d080ccd978a4f','emit',NULL,'completed','Accepted 1 event; 0 duplicates, 0 rejected.','{"accepted":1,"duplicates":0,"receipt":{"book":"acme","hash":"41dd8fbb715edd48c505aeed9e3e41c7ef848f2de45d094003036ba0ecb0c98d","sequence":7},"rejected":[]}',1772452800000);
INSERT INTO "tasks" VALUES('98eb6bee59570e673455f7361cb2b1e9','acme','telemetry','key:admin:acme:','98eb6bee59570e673455f7361cb2b1e9','133737f7347a1ebb9d5c552d8c0fd0421b87457d88b523aace03e57b7536b594','emit',NULL,'completed','Accepted 3 events; 0 duplicates, 0 rejected.','{"accepted":3,"duplicates":0,"receipt":{"book":"acme","hash":"661b4d30687e655ebc0a34acf760dde5c3eaf141f65b5d68994ae63e45294297","sequence":8},"rejected":[]}',1772452800000);
INSERT INTO "tasks" VALUES('5b8e7ce53e93e01a6a4c78b6a382c09c','acme','telemetry','key:admin:acme:','5b8e7ce53e93e01a6a4c78b6a382c09c','4b8298538b60767f5cdb3f7eca0d46f1d152404cea40035d84b8741017ea9585','reserve','rsv_19cae6b66009ea14dac46244cc9a48771','completed','Reservation rsv_19cae6b66009ea14dac46244cc9a48771 for $2.50 is held.','{"agent_id":"writer","created_at":"2026-03-02T12:00:00Z","estimated":false,"expires_at":"2026-03-02T12:05:00Z","late":false,"limits":[{"held":"2.50","limit":"max_cost_usd_per_period","max":"100.00","org_id":"acme","percent_used":2.5,"policy":"monthly","policy_version":1,"remaining":"97.4971999","requested":"2.50","resets_at":"2026-03-31T18:30:00Z","spent":"0.0028001","status":"ok"},{"held":"2.50","limit":"cap","max":"80.00","org_id":"acme","percent_used":3.13,"policy":"shared","policy_version":1,"remaining":"77.4971999","requested":"2.50","resets_at":"2026-04-01T00:00:00Z","spent":"0.0028001","status":"ok"},{"held":"2.50","limit":"max_cost_usd_per_task","max":"30.00","org_id":"acme","percent_used":8.33,"policy":"tasks","policy_version":1,"remaining":"27.50","requested":"2.50","resets_at":null,"spent":"0.00","status":"ok","task_id":"report"}],"org_id":"acme","overrun_usd":"0.00","receipt":{"book":"acme","hash":"36039c48e287776b143d56d6eee5cb7130ac8d0ad3d1c6b9653e5966918e7c55","sequence":9},"remaining":{"cost_usd":"2.50"},"reservation_id":"rsv_19cae6b66009ea14dac46244cc9a48771","reserved":{"cost_usd":"2.50"},"spent":{"compute_ms":0,"cost_usd":"0.00","tokens":0},"state":"held","task_id":"report"}',1772452800000);
INSERT INTO "tasks" VALUES('67f5304fa929970f5516fc926339bf7c','acme','telemetry','key:admin:acme:','67f5304fa929970f5516fc926339bf7c','cad4909800a83d69e802271e01a36dc46e7ff299dd81dcffcc6183cfde8857cc','reserve','rsv_19cae6b6600aede53f8ec3045b3623f4b','completed','Reservation rsv_19cae6b6600aede53f8ec3045b3623f4b for $1.00 is held.','{"agent_id":"writer","created_at":"2026-03-02T12:00:00Z","estimated":false,"expires_at":"2026-03-02T12:05:00Z","late":false,"limits":[{"held":"1.00","limit":"parent_cost_usd","max":"2.50","org_id":"acme","percent_used":40.0,"policy":null,"policy_version":null,"remaining":"1.50","requested":"1.00","resets_at":null,"spent":"0.00","status":"ok"}],"org_id":"acme","overrun_usd":"0.00","parent_reservation_id":"rsv_19cae6b66009ea14dac46244cc9a48771","receipt":{"book":"acme","hash":"e04e3a9266e61ac276f23412433dbbb1b5c0963f49605cf018c4db49bc7a916a","sequence":10},"remaining":{"cost_usd":"1.00"},"reservation_id":"rsv_19cae6b6600aede53f8ec3045b3623f4b","reserved":{"cost_usd":"1.00"},"spent":{"compute_ms":0,"cost_usd":"0.00","tokens":0},"state":"held","task_id":"report"}',1772452800000);
INSERT INTO "tasks" VALUES('d5b9180502b6f485520e8620354bf2e5','acme','telemetry','key:admin:acme:','d5b9180502b6f485520e8620354bf2e5','3dcc7988dffabc379eeb459846375093f389878cad07d19637d0aeb315775751','commit','rsv_19cae6b6600aede53f8ec3045b3623f4b','completed','Reservation rsv_19cae6b6600aede53f8ec3045b3623f4b at $0.75 is committed.','{"agent_id":"writer","created_at":"2026-03-02T12:00:00Z","estimated":false,"expires_at":"2026-03-02T12:05:00Z","late":false,"org_id":"acme","overrun_usd":"0.00","parent_reservation_id":"rsv_19cae6b66009ea14dac46244cc9a48771","receipt":{"book":"acme","hash":"6b68b72243a1e8e2d8d83911834d7db65083ed646f94a0f2d1546784768bf012","sequence":11},"remaining":{"cost_usd":"0.00"},"reservation_id":"rsv_19cae6b6600aede53f8ec3045b3623f4b","reserved":{"cost_usd":"1.00"},"spent":{"compute_ms":0,"cost_usd":"0.75","tokens":0},"state":"committed","task_id":"report"}',1772452800000);
INSERT INTO "tasks" VALUES('35e78d54b8fa032ef34a38c03c7b75c0','acme','telemetry','key:admin:acme:','35e78d54b8fa032ef34a38c03c7b75c0','92249de589400efb9201dd1c754984b3591b94ceb1f22a83e016489c69d218b6','correct','rsv_19cae6b6600aede53f8ec3045b3623f4b','completed','Corrected the reservation.','{"receipt":{"book":"acme","hash":"485fac6a25841418b8c5afd3ab16bfda0025b7845eebbfecc49a19432332a40a","sequence":12},"reservation":{"agent_id":"writer","created_at":"2026-03-02T12:00:00Z","estimated":false,"expires_at":"2026-03-02T12:05:00Z","late":false,"org_id":"acme","overrun_usd":"0.00","parent_reservation_id":"rsv_19cae6b66009ea14dac46244cc9a48771","remaining":{"cost_usd":"0.00"},"reservation_id":"rsv_19cae6b6600aede53f8ec3045b3623f4b","reserved":{"cost_usd":"1.00"},"spent":{"compute_ms":0,"cost_usd":"0.50","tokens":0},"state":"committed","task_id":"report"}}',1772452800000);
INSERT INTO "tasks" VALUES('5e2f1b59b9da1dc214a9066f90d511f3','acme','telemetry','key:admin:acme:','5e2f1b59b9da1dc214a9066f90d511f3','f07e0aaeb1ca9bc3d9e012de878b6701c56ea8e56922f25d8a6805ce0a71091f','budget_check',NULL,'completed','Proceed: 3 limits checked.','{"approaching":false,"exceeded":false,"limits":[{"held":"2.00","limit":"max_cost_usd_per_period","max":"100.00","org_id":"acme","percent_used":2.5,"policy":"monthly","policy_version":1,"remaining":"97.4971999","requested":"1.00","resets_at":"2026-03-31T18:30:00Z","spent":"0.5028001","status":"ok"},{"held":"2.00","limit":"cap","max":"80.00","org_id":"acme","percent_used":3.13,"policy":"shared","policy_version":1,"remaining":"77.4971999","requested":"1.00","resets_at":"2026-04-01T00:00:00Z","spent":"0.5028001","status":"ok"},{"held":"0.00","limit":"max_cost_usd_per_task","max":"30.00","org_id":"acme","percent_used":0.0,"policy":"tasks","policy_version":1,"remaining":"30.00","requested":"1.00","resets_at":null,"spent":"0.00","status":"ok","task_id":"rsv_19cae6b6600bcc9118b2b4ee2651e9f48"}],"receipt":{"book":"acme","hash":"0f7ea11fbd3ad1ffe495bd734d3ba53afa70741d334bef5030e4572c8a16eb02","sequence":13},"recommended_action":"proceed"}',1772452800000);
INSERT INTO "tasks" VALUES('47a28b881752e2dd10eb88749f1b3b7a','acme','telemetry','key:admin:acme:','47a28b881752e2dd10eb88749f1b3b7a','075beb139c655a8af89ff727e8bdd99e77eed499476b0df87972cd95bd90a550','reserve','rsv_19cae6b6600d353d1886e96e2d16cbe93','auth_required','Reservation rsv_19cae6b6600d353d1886e96e2d16cbe93 for $25.00 is pending approval: a person decides on escalation 019cae6b-6600-7a5f-b129-83a80f3a2ed5.','{"created_at":"2026-03-02T12:00:00Z","escalation_id":"019cae6b-6600-7a5f-b129-83a80f3a2ed5","estimated":false,"expires_at":"2026-03-02T13:00:00Z","late":false,"limits":[{"held":"2.00","limit":"max_cost_usd_per_period","max":"100.00","org_id":"acme","percent_used":2.5,"policy":"monthly","policy_version":1,"remaining":"97.4971999","requested":"25.00","resets_at":"2026-03-31T18:30:00Z","spent":"0.5028001","status":"ok"},{"held":"2.00","limit":"cap","max":"80.00","org_id":"acme","percent_used":3.13,"policy":"shared","policy_version":1,"remaining":"77.4971999","requested":"25.00","resets_at":"2026-04-01T00:00:00Z","spent":"0.5028001","status":"ok"},{"held":"0.00","limit":"max_cost_usd_per_task","max":"30.00","org_id":"acme","percent_used":0.0,"policy":"tasks","policy_version":1,"remaining":"30.00","requested":"25.00","resets_at":null,"spent":"0.00","status":"approaching","task_id":"rsv_19cae6b6600d353d1886e96e2d16cbe93"}],"org_id":"acme","overrun_usd":"0.00","receipt":{"book":"acme","hash":"1dd256fa1be4f7fc3eaea187837cfbcd931bbb09721ff838c2775d4c864164f5","sequence":14},"remaining":{"cost_usd":"0.00"},"reservation_id":"rsv_19cae6b6600d353d1886e96e2d16cbe93","reserved":{"cost_usd":"25.00"},"spent":{"compute_ms":0,"cost_usd":"0.00","tokens":0},"state":"pending_approval"}',1772452800000);
INSERT INTO "tasks" VALUES('bd8ed5d816bc0d7ee299c51a663b6e71','acme','telemetry','key:admin:acme:','bd8ed5d816bc0d7ee299c51a663b6e71','5a8ec3247a73f9ca8c0969dd17889307fc9ec27d11c3239f265c37a797b66a18','reconcile','rec_19cae6b660086c7f048f97cdf03b912d6','completed','Billed $5.00, recorded $4.00: underreported. Applied: spend moved by $1.00.','{"adjusted_usd":"1.00","applied":true,"billing_account":"main","buckets":[{"applied":true,"billed_usd":"5.00","closed":true,"day":"2026-02-10","delta_usd":"1.00","model":null,"recorded_usd":"4.00","status":"underreported","unreported_usd":"1.00"}],"created_at":"2026-03-02T12:00:00Z","created_by":"key:admin:acme:","exports":[{"format":"FOCUS CSV","name":"file-0","sha256":"c89b7569e2ac40009b8df2e3a08adfc773c9cb52997985b47ee42f62af36cf64"}],"org_id":"acme","receipt":{"book":"acme","hash":"2871e6f9c6c76d89af1ba262058f27a27a42be7b98a0677b5450ac51f0aa4536","sequence":15},"reconciliation_id":"rec_19cae6b660086c7f048f97cdf03b912d6","status":"underreported","total":{"billed_usd":"5.00","delta_usd":"1.00","recorded_usd":"4.00","status":"underreported","unreported_usd":"1.00"}}',1772452800000);
INSERT INTO "tasks" VALUES('5359324130e458dff2c53db19ccf3f1e','acme','telemetry','key:peer:acme:them','5359324130e458dff2c53db19ccf3f1e','a63a146306e6d224eadbc59cf2af5cb341ae5efad3178aefdd8ebe947324add9','request_reservation','rsv_bce4b20d8334bcb0e6f9c7961c04f48a','completed','Reservation rsv_bce4b20d8334bcb0e6f9c7961c04f48a for $3.00 is held.','{"authority_scope":"task:execute","created_at":"2026-03-02T12:00:00Z","currency":"USD","envelope":"shared","estimated":false,"expires_at":"2026-03-02T18:00:00Z","from_operator":"them","late":false,"max_amount":"3.00","operation":"task:execute","org_id":"acme","overrun_usd":"0.00","period":"2026-03","receipt":{"book":"acme","hash":"de1666c771135e1c01176d164ec05188be2073e00416389d11ed7a5d1cda526b","sequence":16},"remaining":{"cost_usd":"3.00"},"request_id":"b7a2f075fd9d433eb815674eb089ba13","reservation_id":"rsv_bce4b20d8334bcb0e6f9c7961c04f48a","reserved":{"cost_usd":"3.00"},"root_task_id":"task-123","signature":"eyJhbGciOiJFUzI1NiIsImtpZCI6Ik5pYmJDWVBZN0NGZUNoY3g1MG9VMXFLQ2NsdFFsRnFTTGZVNm1ha3d5XzAiLCJ0eXAiOiJKT1NFIn0.eyJhdXRob3JpdHlfc2NvcGUiOiJ0YXNrOmV4ZWN1dGUiLCJjYXBfY2hlY2siOiJmaXRzIiwiY3VycmVuY3kiOiJVU0QiLCJlbnZlbG9wZSI6eyJhcHByb3ZlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImFwcHJvdmVkX2J5Ijoia2V5OmFkbWluOmFjbWU6IiwiY2FwIjoiODAuMDAiLCJuYW1lIjoic2hhcmVkIiwidmVyc2lvbiI6MX0sImV4cGlyZXNfYXQiOiIyMDI2LTAzLTAyVDE4OjAwOjAwWiIsImZyb21fb3BlcmF0b3IiOiJ0aGVtIiwiaGVsZF9hbW91bnQiOiIzLjAwIiwiaXNzdWVkX2F0IjoiMjAyNi0wMy0wMlQxMjowMDowMC4wMDBaIiwiaXNzdWVyIjoidXMiLCJtYXhfYW1vdW50IjoiMy4wMCIsInBlcmlvZCI6IjIwMjYtMDMiLCJyZXF1ZXN0X2lkIjoiYjdhMmYwNzVmZDlkNDMzZWI4MTU2NzRlYjA4OWJhMTMiLCJyZXF1ZXN0ZWRfYXQiOiIyMDI2LTAzLTAyVDEyOjAwOjAwLjAwMFoiLCJyZXNlcnZhdGlvbl9pZCI6InJzdl9iY2U0YjIwZDgzMzRiY2IwZTZmOWM3OTYxYzA0ZjQ4YSIsInJvb3RfdGFza19pZCI6InRhc2stMTIzIiwic3RhdGUiOiJoZWxkIiwidG9fb3BlcmF0b3IiOiJ1cyIsInR5cGUiOiJhY2NlcHRhbmNlIiwidmVyc2lvbiI6MX0.-gQQ0lL0p6YclGx7j7GNkQkqYH5ZFntQeRw8HcfRgKmSd66GJlSGRSEhKuLKVGMeckrNUbolL1Byq10L2Z8_uw","spent":{"compute_ms":0,"cost_usd":"0.00","tokens":0},"state":"held","status":"accepted","task_id":"task-123","to_operator":"us"}',1772452800000);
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
CREATE INDEX events_by_call_key ON events (call_key) WHERE call_key IS NOT NULL;
CREATE UNIQUE INDEX events_by_id ON events (id);
CREATE INDEX events_by_parent_key ON events (parent_key) WHERE parent_key IS NOT NULL;
CREATE INDEX events_by_span_key ON events (span_key) WHERE span_key IS NOT NULL;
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
CREATE INDEX reservations_by_time ON reservations (book, created_at);
CREATE INDEX reservations_by_trace ON reservations (book, trace_id) WHERE trace_id IS NOT NULL;
CREATE INDEX reservations_open ON reservations (book, expires_at) WHERE ended_at IS NULL;
CREATE INDEX rollups_by_time ON rollups (book, at);
CREATE INDEX checkpoints_by_issuer ON statements (issuer, at) WHERE type = 'checkpoint';
CREATE INDEX statements_by_subject ON statements (subject, version);
CREATE INDEX tasks_by_owner ON tasks (owner, updated_at) WHERE result IS NOT NULL;
COMMIT;
